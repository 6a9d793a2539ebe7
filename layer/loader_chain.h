// What the loader chains to the create info of an instance or a device.
#pragma once

#include <vulkan/vk_layer.h>

#include "layer/chain.h"

namespace spvguard::layer {

// These structs are the loader's and not the application's, and each layer is meant to write to them.
template <typename LoaderInfo>
LoaderInfo* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = find_struct<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = find_struct<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

}  // namespace spvguard::layer
