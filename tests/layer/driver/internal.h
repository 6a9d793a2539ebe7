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
Handle new_handle() {
  static uint64_t last = 0;
  const std::lock_guard lock(driver_mutex);
  // Each kind counts on its own, so the kind must be in the value too.
  return reinterpret_cast<Handle>(++last << 32 | static_cast<uint32_t>(reinterpret_cast<uintptr_t>(&last)));
}

template <typename Handle>
uint64_t number(Handle handle) {
  return reinterpret_cast<uint64_t>(handle);
}

using Functions = std::map<std::string_view, PFN_vkVoidFunction>;

// Converts a lambda, which may be generic, to the named function.
#define FUNCTION(name, ...) \
  { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__)) }

Functions code_functions();

}  // namespace spvguard::test
