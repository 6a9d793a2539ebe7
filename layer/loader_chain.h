// What the loader chains to the create info of an instance or a device.
#pragma once

#include <dlfcn.h>
#include <vulkan/vk_layer.h>

#include <string_view>

#include "layer/chain.h"

namespace spvguard::layer {

// These structs are the loader's and not the application's, and each layer is meant to write to them.
template <typename LoaderInfo>
LoaderInfo* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = find_struct<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = find_struct<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

inline bool is_in_spvguard(PFN_vkGetInstanceProcAddr function) {
  Dl_info found{};
  return dladdr(reinterpret_cast<void*>(function), &found) != 0 && found.dli_fname != nullptr &&
         std::string_view{found.dli_fname}.ends_with("/libVkLayer_spvguard.so");
}

// The implicit and the explicit manifest name the layer differently, so the loader chains it twice if both are asked
// for, perhaps from two installs. The upper one takes the other out. Each link names the layer below its owner.
template <typename Link>
void unlink_lower_copies(Link& ours) {
  for (Link* link = &ours; link->pNext != nullptr;) {
    if (is_in_spvguard(link->pfnNextGetInstanceProcAddr)) {
      *link = *link->pNext;
    } else {
      link = link->pNext;
    }
  }
}

}  // namespace spvguard::layer
