// The fix `no_optimization` sets a pipeline's flag. A driver is free to ignore it.
#include "layer/fixes/layer_fixes.h"

namespace spvguard::layer {

bool disable_optimization(const void*& chain, VkPipelineCreateFlags& flags, StructCopies& copies) {
  constexpr auto kWideFlags = VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR;
  flags |= VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  if (find_struct<void>(chain, kWideFlags) == nullptr) return true;
  auto* wide = copies.edit<VkPipelineCreateFlags2CreateInfoKHR>(chain, kWideFlags);
  if (wide != nullptr) wide->flags |= VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  return wide != nullptr;
}

}  // namespace spvguard::layer
