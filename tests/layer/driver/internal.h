// What the test driver's source files share.
#pragma once

#include <algorithm>
#include <map>
#include <string_view>

#include "layer/chain.h"
#include "tests/layer/driver/driver.h"

namespace spvguard::test {

using layer::find_output_struct;
using layer::find_struct;

inline Driver driver;
inline std::recursive_mutex driver_mutex;

template <typename Handle>
uint64_t number(Handle handle) {
  return reinterpret_cast<uint64_t>(handle);
}

struct Owner {
  VkDevice device;
  const VkAllocationCallbacks* allocator;
};

// Says whether the owner's allocator had the memory.
bool add_object(Owner owner, uint64_t handle);
void remove_object(uint64_t handle, const VkAllocationCallbacks* allocator);
uint64_t new_number();

template <typename Handle>
VkResult create_object(Owner owner, Handle* handle) {
  const uint64_t made = new_number();
  if (!add_object(owner, made)) return VK_ERROR_OUT_OF_HOST_MEMORY;
  *handle = reinterpret_cast<Handle>(made);
  return VK_SUCCESS;
}

inline constexpr auto kDestroy = [](auto, auto handle, auto allocator) { remove_object(number(handle), allocator); };

using Functions = std::map<std::string_view, PFN_vkVoidFunction>;

// Converts a lambda, which may be generic, to the named function.
#define FUNCTION(name, ...) \
  { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__)) }

Functions code_functions();

}  // namespace spvguard::test
