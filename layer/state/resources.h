// Gives each buffer, image, view and sampler a ticket, which shaders can see to be valid until the object is gone.
#pragma once

#include <array>
#include <deque>
#include <string>

#include "layer/state/handle_table.h"
#include "layer/state/state_block.h"

namespace spvguard::layer {

// A view depends on its buffer or image, and that on its memory. Destroying one ends the tickets of all that depend on
// it. Any thread may call these methods.
class Resources {
 public:
  struct Resource {
    uint32_t ticket = kNoTicket;
    uint64_t size = UINT64_MAX;  // Of a buffer.
  };

  explicit Resources(StateBlock& block) : block_(block) {}

  // Returns false if every ticket is in use. The object then counts as always valid.
  bool create(VkObjectType type, uint64_t handle);
  void describe_buffer(uint64_t buffer, uint64_t size, bool holds_descriptors);
  void depend(VkObjectType type, uint64_t handle, VkObjectType on_type, uint64_t on_handle);
  void destroy(VkObjectType type, uint64_t handle) noexcept;
  void set_address(uint64_t buffer, VkDeviceAddress address);
  void set_name(VkObjectType type, uint64_t handle, const char* name);

  // It takes no lock. Null if the object is not tracked.
  const Resource* find(VkObjectType type, uint64_t handle) const;

  // How far a descriptor buffer goes on from this address. Nothing if the address is in none.
  std::optional<uint64_t> bytes_of_descriptor_buffer_from(VkDeviceAddress address) const;

  // The application's name for the object, or for the one that a view is of. Those destroyed lately are still known.
  std::string name_of(uint32_t ticket) const;
  std::string name_of_buffer_at(VkDeviceAddress address) const;

 private:
  struct Entry : Resource {
    VkDeviceAddress address = 0;
    std::string name;
    std::vector<uint32_t> dependents;  // Tickets, some of which may have ended.
    uint32_t viewed = kNoTicket;
    bool is_valid = false;
  };

  static constexpr std::array kTypes{VK_OBJECT_TYPE_BUFFER,  VK_OBJECT_TYPE_BUFFER_VIEW,
                                     VK_OBJECT_TYPE_IMAGE,   VK_OBJECT_TYPE_IMAGE_VIEW,
                                     VK_OBJECT_TYPE_SAMPLER, VK_OBJECT_TYPE_DEVICE_MEMORY};
  static constexpr uint32_t kFirstIndex = kNullTicket + 1;

  Entry* entry_of(VkObjectType type, uint64_t handle) const;
  Entry* entry_of(uint32_t ticket) const;
  void invalidate(Entry& entry) noexcept;

  StateBlock& block_;
  std::array<HandleTable<Entry>, kTypes.size()> by_handle_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Entry>> entries_;  // By the ticket's index, less kFirstIndex.
  std::deque<uint32_t> destroyed_;               // Tickets, the oldest first.
  std::unordered_set<const Entry*> descriptor_buffers_;
};

}  // namespace spvguard::layer
