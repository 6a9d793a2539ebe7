// Creates the state block, and keeps track of which of its places are in use.
#include "layer/state/state_block.h"

#include <spvguard/addresses.h>

#include <cstring>

#include "layer/os/memory.h"
#include "layer/state/device.h"

namespace spvguard::layer {

bool StateBlock::create(const Device& device, bool holds_bound_state) {
  static_assert(kAddressHeader + kAddressHeaderBytes / sizeof(uint32_t) <= kDirectory &&
                kDirectory + 2 * kDirectoryEntries <= kTicketTable);
  const size_t bytes = size_t{holds_bound_state ? kStateWords : kTicketTable} * sizeof(uint32_t);
  if (device.features.addresses_are_pointers && device.features.imports_host_memory) {
    host_memory_ = map_at_usual_address(bytes);
    if (!host_memory_.empty() && !buffer_.create(device, bytes, 0, host_memory_)) buffer_.destroy(device);
  }
  if (buffer_.address == 0 && !buffer_.create(device, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) return false;

  const StateHeader header;
  std::memcpy(buffer_.data, &header, sizeof header);
  if (!holds_bound_state) return true;
  *at(kTicketTable + kNoTicket) = ~kNoTicket;
  for (const uint32_t ticket : {kNullTicket, kUntrackedTicket}) *at(kTicketTable + (ticket & kTicketMask)) = ticket;
  return true;
}

void StateBlock::destroy(const Device& device) {
  buffer_.destroy(device);
  if (!host_memory_.empty()) unmap_file(host_memory_.data(), host_memory_.size());
  host_memory_ = {};
}

std::optional<uint32_t> StateBlock::add_to_directory(uint64_t key, VkDeviceAddress address) {
  const std::lock_guard lock(mutex_);
  if (directory_.size() > size_t{kDirectoryEntries} / 4 * 3) return std::nullopt;
  for (;; ++key) {
    const auto word = static_cast<uint32_t>(kDirectory + 2 * (key % kDirectoryEntries));
    if (!directory_.insert(word).second) continue;
    *at<uint64_t>(word) = address;
    return word;
  }
}

void StateBlock::remove_from_directory(uint32_t word) noexcept {
  const std::lock_guard lock(mutex_);
  directory_.erase(word);
}

uint32_t StateBlock::allocate(uint64_t words) {
  if (words == 0 || words > kStateWords) return 0;
  const std::lock_guard lock(mutex_);
  const std::optional<uint32_t> pair = free_pairs_.take(static_cast<uint32_t>((words + 1) / 2));
  return pair ? kFirstFree + 2 * *pair : 0;
}

// If memory runs out, the words are only lost.
void StateBlock::free(uint32_t first, uint64_t words) noexcept {
  if (first == 0) return;
  const std::lock_guard lock(mutex_);
  run_unless_out_of_memory(
      [&] { free_pairs_.give_back((first - kFirstFree) / 2, static_cast<uint32_t>((words + 1) / 2)); });
}

}  // namespace spvguard::layer
