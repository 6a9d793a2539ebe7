// A ticket is a place in the table of tickets and a generation. A place is used again only long after its object was
// destroyed, and with the next generation, so a stale descriptor keeps failing.
#include "layer/state/resources.h"

#include <algorithm>

#include "layer/hooks.h"

namespace spvguard::layer {
namespace {

constexpr size_t kDestroyedResourcesKept = 4096;

}  // namespace

Resources::Entry* Resources::entry_of(VkObjectType type, uint64_t handle) const {
  const auto* found = std::ranges::find(kTypes, type);
  return found == kTypes.end() ? nullptr : by_handle_[found - kTypes.begin()].find(handle);
}

Resources::Entry* Resources::entry_of(uint32_t ticket) const {
  const uint32_t position = (ticket & kTicketMask) - kFirstIndex;
  return position < entries_.size() && entries_[position]->ticket == ticket ? entries_[position].get() : nullptr;
}

const Resources::Resource* Resources::find(VkObjectType type, uint64_t handle) const { return entry_of(type, handle); }

bool Resources::create(VkObjectType type, uint64_t handle) {
  HandleTable<Entry>& table = by_handle_[std::ranges::find(kTypes, type) - kTypes.begin()];
  const auto entry = std::make_shared<Entry>();
  const std::lock_guard lock(mutex_);
  table.make_room(1);
  if (table.find(handle) == nullptr) {
    const bool is_full = entries_.size() + kFirstIndex == kTicketMask;
    if (destroyed_.size() > (is_full ? 0 : kDestroyedResourcesKept)) {
      entry->ticket = (destroyed_.front() + kTicketMask + 1) & INT32_MAX;
      entries_[(entry->ticket & kTicketMask) - kFirstIndex] = entry;
      destroyed_.pop_front();
    } else if (is_full) {
      return false;
    } else {
      entry->ticket = static_cast<uint32_t>(entries_.size() + kFirstIndex);
      entries_.push_back(entry);
    }
    entry->is_valid = true;
    *block_.at(kTicketTable + (entry->ticket & kTicketMask)) = entry->ticket;
  }
  table.insert(handle, entry);
  return true;
}

void Resources::describe_buffer(uint64_t buffer, uint64_t size, bool holds_descriptors) {
  const std::lock_guard lock(mutex_);
  Entry* entry = entry_of(VK_OBJECT_TYPE_BUFFER, buffer);
  if (entry == nullptr) return;
  entry->size = size;
  if (holds_descriptors) descriptor_buffers_.insert(entry);
}

std::optional<uint64_t> Resources::bytes_of_descriptor_buffer_from(VkDeviceAddress address) const {
  const std::lock_guard lock(mutex_);
  std::optional<uint64_t> most;
  for (const Entry* buffer : descriptor_buffers_) {
    const uint64_t offset = address - buffer->address;
    if (offset < buffer->size) most = std::max(most.value_or(0), buffer->size - offset);
  }
  return most;
}

void Resources::depend(VkObjectType type, uint64_t handle, VkObjectType on_type, uint64_t on_handle) {
  const std::lock_guard lock(mutex_);
  Entry *entry = entry_of(type, handle), *base = entry_of(on_type, on_handle);
  if (entry == nullptr || base == nullptr) return;
  if (on_type != VK_OBJECT_TYPE_DEVICE_MEMORY) entry->viewed = base->ticket;
  std::vector<uint32_t>& dependents = base->dependents;
  if (dependents.size() == dependents.capacity()) {
    std::erase_if(dependents, [&](uint32_t ticket) {
      const Entry* dependent = entry_of(ticket);
      return dependent == nullptr || !dependent->is_valid;
    });
    dependents.reserve(2 * dependents.size());
  }
  dependents.push_back(entry->ticket);
}

void Resources::invalidate(Entry& entry) noexcept {
  if (!std::exchange(entry.is_valid, false)) return;
  *block_.at(kTicketTable + (entry.ticket & kTicketMask)) = kNoTicket;
  for (const uint32_t ticket : std::exchange(entry.dependents, {})) {
    if (Entry* dependent = entry_of(ticket)) invalidate(*dependent);
  }
}

void Resources::destroy(VkObjectType type, uint64_t handle) noexcept {
  const std::lock_guard lock(mutex_);
  const auto entry = by_handle_[std::ranges::find(kTypes, type) - kTypes.begin()].erase(handle);
  if (!entry) return;
  invalidate(*entry);
  descriptor_buffers_.erase(entry.get());
  run_unless_out_of_memory([&] { destroyed_.push_back(entry->ticket); });
}

void Resources::set_address(uint64_t buffer, VkDeviceAddress address) {
  const std::lock_guard lock(mutex_);
  if (Entry* entry = entry_of(VK_OBJECT_TYPE_BUFFER, buffer)) entry->address = address;
}

void Resources::set_name(VkObjectType type, uint64_t handle, const char* name) {
  const std::lock_guard lock(mutex_);
  if (Entry* entry = entry_of(type, handle)) entry->name = name;
}

std::string Resources::name_of(uint32_t ticket) const {
  const std::lock_guard lock(mutex_);
  const Entry* entry = entry_of(ticket);
  if (entry != nullptr && entry->name.empty()) entry = entry_of(entry->viewed);
  return entry != nullptr ? entry->name : "";
}

std::string Resources::name_of_buffer_at(VkDeviceAddress address) const {
  const std::lock_guard lock(mutex_);
  const Entry* best = nullptr;
  for (const auto& entry : entries_) {
    if (address != 0 && entry->address == address && (best == nullptr || !best->is_valid)) best = entry.get();
  }
  return best != nullptr ? best->name : "";
}

}  // namespace spvguard::layer
