// Records a ray tracing job: its pipeline, its shader binding table, and the trace.
#include <algorithm>
#include <thread>

#include "cli/test/gpu/record.h"
#include "cli/test/gpu/stages.h"

namespace spvguard::runner {
namespace {

// The regions of the shader binding table. Each has at most one group.
enum Region : uint8_t { kGeneration, kMiss, kHit, kCallable, kRegionCount };

struct Groups {
  std::vector<VkRayTracingShaderGroupCreateInfoKHR> infos;
  std::vector<Region> regions;
};

Groups groups_of(const Job& job) {
  const auto index_of = [&](Stage stage) {
    const auto found = std::ranges::find(job.shaders, stage, &Shader::stage);
    return found == job.shaders.end() ? VK_SHADER_UNUSED_KHR : static_cast<uint32_t>(found - job.shaders.begin());
  };
  Groups groups;
  for (const auto& [region, stage] : {std::pair{kGeneration, Stage::RayGeneration}, std::pair{kMiss, Stage::Miss},
                                      std::pair{kCallable, Stage::Callable}}) {
    if (!job.has(stage)) continue;
    groups.regions.push_back(region);
    groups.infos.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                            VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, index_of(stage), VK_SHADER_UNUSED_KHR,
                            VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR});
  }
  groups.regions.push_back(kHit);
  groups.infos.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                          job.has(Stage::Intersection) ? VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
                                                       : VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR,
                          VK_SHADER_UNUSED_KHR, index_of(Stage::ClosestHit), index_of(Stage::AnyHit),
                          index_of(Stage::Intersection)});
  return groups;
}

VkResult finish(const Device& device, VkDeferredOperationKHR operation) {
  while (vkDeferredOperationJoinKHR(device.handle(), operation) == VK_THREAD_IDLE_KHR) std::this_thread::yield();
  return vkGetDeferredOperationResultKHR(device.handle(), operation);
}

VkPipeline create_pipeline(Device& device, VkRayTracingPipelineCreateInfoKHR info, bool deferred = false) {
  VkPipelineCreateFlags2CreateInfoKHR wide_flags{};
  info = with_heap_flag(info, wide_flags);
  VkDeferredOperationKHR operation = VK_NULL_HANDLE;
  if (deferred) {
    check(vkCreateDeferredOperationKHR(device.handle(), nullptr, &operation), "vkCreateDeferredOperationKHR");
    device.own(operation, vkDestroyDeferredOperationKHR);
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkResult result =
      vkCreateRayTracingPipelinesKHR(device.handle(), operation, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  if (result == VK_OPERATION_DEFERRED_KHR) result = finish(device, operation);
  if (result != VK_OPERATION_NOT_DEFERRED_KHR) check(result, "vkCreateRayTracingPipelinesKHR");
  return device.own(pipeline, vkDestroyPipeline);
}

VkPipeline link_library(Device& device, VkRayTracingPipelineCreateInfoKHR whole) {
  // A payload of 256 bytes is plenty for a test, and every device allows hit attributes of 32.
  const VkRayTracingPipelineInterfaceCreateInfoKHR sizes{
      VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, nullptr, 256, 32};
  whole.pLibraryInterface = &sizes;
  VkRayTracingPipelineCreateInfoKHR part = whole;
  part.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
  VkPipeline library = create_pipeline(device, part);

  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1, &library};
  whole.pLibraryInfo = &link;
  whole.stageCount = whole.groupCount = 0;
  return create_pipeline(device, whole);
}

std::array<VkStridedDeviceAddressRegionKHR, kRegionCount> make_binding_table(Device& device, VkPipeline pipeline,
                                                                             const Groups& groups,
                                                                             const Bytes& record) {
  const auto properties = device.properties<VkPhysicalDeviceRayTracingPipelinePropertiesKHR>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR);
  const VkDeviceSize stride =
      round_up(properties.shaderGroupHandleSize + record.size(), properties.shaderGroupBaseAlignment);
  const Buffer table = device.make_aligned_buffer(stride * kRegionCount, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
                                                  properties.shaderGroupBaseAlignment);
  std::array<VkStridedDeviceAddressRegionKHR, kRegionCount> regions{};
  for (uint32_t i = 0; i < groups.regions.size(); ++i) {
    check(vkGetRayTracingShaderGroupHandlesKHR(device.handle(), pipeline, i, 1, properties.shaderGroupHandleSize,
                                               table.bytes + i * stride),
          "vkGetRayTracingShaderGroupHandlesKHR");
    record.copy(table.bytes + i * stride + properties.shaderGroupHandleSize, record.size());
    regions[groups.regions[i]] = {table.address + i * stride, stride, stride};
  }
  return regions;
}

}  // namespace

void record_trace(Device& device, const Job& job, const Layout& layout) {
  const PipelineStages stages(device, job, layout);
  const Groups groups = groups_of(job);
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .flags = pipeline_flags(job),
                                               .stageCount = count_of(stages.infos()),
                                               .pStages = stages.infos().data(),
                                               .groupCount = count_of(groups.infos),
                                               .pGroups = groups.infos.data(),
                                               .maxPipelineRayRecursionDepth = 1,
                                               .layout = layout.pipeline};
  VkPipeline pipeline = job.route == Route::PipelineLibrary
                            ? link_library(device, info)
                            : create_pipeline(device, info, job.route == Route::Deferred);
  const auto table = make_binding_table(device, pipeline, groups, layout.shader_record);
  vkCmdBindPipeline(device.commands(), VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
  vkCmdTraceRaysKHR(device.commands(), &table[kGeneration], &table[kMiss], &table[kHit], &table[kCallable],
                    job.counts[0], job.counts[1], job.counts[2]);
}

}  // namespace spvguard::runner
