// Records a compute job: its pipeline or shader object, and the dispatch.
#include "cli/test/gpu/record.h"
#include "cli/test/gpu/stages.h"

namespace spvguard::runner {
namespace {

VkPipeline create_compute_pipeline(Device& device, const Job& job, const Layout& layout) {
  const PipelineStages stages(device, job, layout);
  VkPipelineCreateFlags2CreateInfoKHR wide_flags{};
  const auto info =
      with_heap_flag<VkComputePipelineCreateInfo>({VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr,
                                                   pipeline_flags(job), stages.infos().front(), layout.pipeline},
                                                  wide_flags);
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  return device.own(pipeline, vkDestroyPipeline);
}

}  // namespace

void record_dispatch(Device& device, const Job& job, const Layout& layout, const Objects& objects) {
  if (job.uses_shader_objects()) {
    bind_shader_objects(device, job, layout);
  } else {
    vkCmdBindPipeline(device.commands(), VK_PIPELINE_BIND_POINT_COMPUTE,
                      device.pipeline_for(job, [&] { return create_compute_pipeline(device, job, layout); }));
  }
  if (const Object* arguments = find_object(objects, ResourceKind::IndirectBuffer))
    return vkCmdDispatchIndirect(device.commands(), arguments->buffer.handle, job.indirect_offset);
  vkCmdDispatch(device.commands(), job.counts[0], job.counts[1], job.counts[2]);
}

}  // namespace spvguard::runner
