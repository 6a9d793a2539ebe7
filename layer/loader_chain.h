// What the loader chains to the create info of an instance or a device.
#pragma once

#include <vulkan/vk_layer.h>

#include "layer/chain.h"
#include "layer/os/process.h"

namespace spvguard::layer {

// These structs are the loader's and not the application's, and each layer is meant to write to them.
template <typename LoaderInfo>
LoaderInfo* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = find_struct<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = find_struct<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

// The implicit and the explicit manifest name the layer differently, so the loader chains it twice if both are asked
// for, perhaps from two installs. The upper one takes the other out. Each link names the layer below its owner.
template <typename Link>
void unlink_lower_copies(Link& ours) {
  for (Link* link = &ours; link->pNext != nullptr;) {
    if (is_in_layer_library(reinterpret_cast<const void*>(link->pfnNextGetInstanceProcAddr))) {
      *link = *link->pNext;
    } else {
      link = link->pNext;
    }
  }
}

}  // namespace spvguard::layer
