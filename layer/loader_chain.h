// Reads the structs that the loader chains to VkInstanceCreateInfo and VkDeviceCreateInfo to link the layers together.
#pragma once

#include <vulkan/vk_layer.h>

#include "layer/chain.h"
#include "layer/os/process.h"

namespace spvguard::layer {

// These structs belong to the loader, not the application, and each layer is expected to write to them.
template <typename LoaderInfo>
LoaderInfo* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = find_struct<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = find_struct<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

// Keeps shaders from being rewritten twice. The implicit and the explicit manifest give the layer different names, so
// if both are enabled the loader chains it twice, perhaps from two installs. The upper copy removes the lower one from
// the list of links, each of which points to the layer below its owner.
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
