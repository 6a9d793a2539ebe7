// The test driver's account of which objects live, and whose memory they use.
#include <atomic>

#include "tests/layer/driver/internal.h"

namespace spvguard::test {

uint64_t new_number() {
  static std::atomic<uint64_t> last;
  return ++last << 1 | 1;  // Odd, unlike the address of a dispatchable object.
}

bool add_object(Owner owner, uint64_t handle) {
  const std::lock_guard lock(driver_mutex);
  DriverObject object{owner.allocator != nullptr};
  if (object.has_own_allocator) {
    object.callbacks = *owner.allocator;
  } else if (owner.device != VK_NULL_HANDLE) {
    object.callbacks = driver.objects.at(number(owner.device)).callbacks;
  }
  if (const auto allocate = object.callbacks.pfnAllocation) {
    object.memory = allocate(object.callbacks.pUserData, kObjectBytes, 8, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (object.memory == nullptr) return false;
  }
  driver.objects[handle] = object;
  return true;
}

void remove_object(uint64_t handle, const VkAllocationCallbacks* allocator) {
  if (handle == 0) return;
  const std::lock_guard lock(driver_mutex);
  const auto entry = driver.objects.extract(handle);
  if (!entry || entry.mapped().has_own_allocator != (allocator != nullptr)) {
    ++driver.bad_destructions;
    return;
  }
  const DriverObject& object = entry.mapped();
  if (object.memory != nullptr) object.callbacks.pfnFree(object.callbacks.pUserData, object.memory);
  driver.code.erase(handle);
  driver.memory.erase(handle);
}

__attribute__((visibility("default"))) Driver* spvguard_test_driver() { return &driver; }

__attribute__((visibility("default"))) FindingSlot* spvguard_test_slot(uint64_t handle) {
  const std::lock_guard lock(driver_mutex);
  for (auto& [number, memory] : driver.memory) {
    for (const Word word : driver.code.at(handle).front()) {
      const Word offset = word - static_cast<Word>(reinterpret_cast<uintptr_t>(memory.data()));
      // The code holds the address of a word in the state block's directory, and that word holds the slots' address.
      const size_t at = offset / sizeof(Word);
      if (memory.size() < kTicketTable || at < kTicketTable / 2 || at >= kTicketTable || offset % 8 != 0) continue;
      if (FindingSlot* slots = *reinterpret_cast<FindingSlot**>(memory.data() + at)) return slots;
    }
  }
  return nullptr;
}

}  // namespace spvguard::test
