// Binds the current version of each pipeline and shader object, and tells Frames what is drawn and presented.
#include <algorithm>
#include <array>

#include "layer/live/live.h"

namespace spvguard::layer {
namespace {

VkResult allocate_commands(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* made) {
  const Device& device = device_of(handle);
  LiveObjects& objects = device.live->objects;
  const VkResult result = objects.next.AllocateCommandBuffers(handle, info, made);
  device.ignore_out_of_memory([&] {
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; ++i)
      objects.command_buffers.assign(made[i], std::make_shared<RecordedUses>(RecordedUses{info->commandPool}));
  });
  return result;
}

void free_commands(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  LiveObjects& objects = device_of(handle).live->objects;
  for (const VkCommandBuffer buffer : std::span(buffers, count)) objects.command_buffers.erase(buffer);
  objects.next.FreeCommandBuffers(handle, pool, count, buffers);
}

void destroy_pool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  LiveObjects& objects = device_of(handle).live->objects;
  objects.command_buffers.erase_if([&](const RecordedUses& commands) { return commands.pool == pool; });
  objects.next.DestroyCommandPool(handle, pool, allocator);
}

// One call on a command buffer.
struct LiveCommands {
  explicit LiveCommands(VkCommandBuffer handle)
      : objects(device_of(handle).live->objects), recorded(objects.command_buffers.find(handle)) {}

  // Gives what to bind. The count of changes is read first, so that a bind can look older than it is but never newer.
  template <typename Handle>
  Handle bind(const HandleMap<uint64_t, LiveProgram>& map, Handle asked, RecordedUses::Use*& use) const {
    const auto program = map.find(number_of(asked));
    if (!program) return asked;
    if (recorded)
      objects.device.ignore_out_of_memory([&] { use = &recorded->use_of(program->set(), program->set()->changes); });
    return std::bit_cast<Handle>(program->current());
  }

  LiveObjects& objects;
  const std::shared_ptr<RecordedUses> recorded;
};

VkResult begin_commands(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  const LiveCommands commands(handle);
  if (commands.recorded) {
    commands.recorded->bound = {};
    commands.recorded->uses.clear();
  }
  return commands.objects.next.BeginCommandBuffer(handle, info);
}

void bind_live_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline asked) {
  const LiveCommands commands(handle);
  RecordedUses::Use* use = nullptr;
  const VkPipeline pipeline = commands.bind(commands.objects.pipelines, asked, use);
  if (commands.recorded) commands.recorded->bound.bind_pipeline(stages_of(point), use);
  commands.objects.next.CmdBindPipeline(handle, point, pipeline);
}

// A stage may be named only once, and has a bit of its own.
void bind_live_shaders(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits* stages,
                       const VkShaderEXT* asked) {
  const LiveCommands commands(handle);
  std::array<VkShaderEXT, 32> shaders{};
  if (count > shaders.size()) return commands.objects.next.CmdBindShadersEXT(handle, count, stages, asked);
  for (uint32_t i = 0; i < count; ++i) {
    RecordedUses::Use* use = nullptr;
    if (asked != nullptr) shaders.at(i) = commands.bind(commands.objects.shader_objects, asked[i], use);
    if (commands.recorded) commands.recorded->bound.bind_shader(stages[i], use);
  }
  commands.objects.next.CmdBindShadersEXT(handle, count, stages, shaders.data());
}

template <auto Next, VkShaderStageFlags kStages>
constexpr auto kCountUse = [](VkCommandBuffer handle, auto... arguments) {
  const LiveCommands commands(handle);
  if (commands.recorded) {
    commands.recorded->bound.for_each(kStages, [](RecordedUses::Use* use) {
      if (use != nullptr) ++use->commands;
    });
  }
  (commands.objects.next.*Next)(handle, arguments...);
};

void execute_live_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  const LiveCommands commands(handle);
  commands.objects.device.ignore_out_of_memory([&] {
    for (const VkCommandBuffer each : std::span(secondaries, count)) {
      const auto secondary = commands.objects.command_buffers.find(each);
      if (!secondary || !commands.recorded) continue;
      for (const auto& [set, use] : secondary->uses) {
        RecordedUses::Use& sum = commands.recorded->use_of(set, use.changes);
        sum = {std::min(sum.changes, use.changes), sum.commands + use.commands};
      }
    }
  });
  commands.objects.next.CmdExecuteCommands(handle, count, secondaries);
}

void note_submission(Live& live, VkCommandBuffer handle) {
  if (const auto commands = live.objects.command_buffers.find(handle))
    live.objects.device.ignore_out_of_memory([&] { live.frames.submitted(*commands); });
}

void note_submission(Live& live, const VkSubmitInfo& info) {
  for (const VkCommandBuffer each : std::span(info.pCommandBuffers, info.commandBufferCount))
    note_submission(live, each);
}

void note_submission(Live& live, const VkSubmitInfo2& info) {
  for (const auto& each : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
    note_submission(live, each.commandBuffer);
}

template <auto Next>
constexpr auto kSubmit = [](VkQueue queue, uint32_t count, const auto* infos, VkFence fence) {
  Live& live = *device_of(queue).live;
  for (const auto& info : std::span(infos, count)) note_submission(live, info);
  return (live.objects.next.*Next)(queue, count, infos, fence);
};

// Vulkan counts a present that is out of date as queued, so the program's semaphores and fences mean the same.
VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  Live& live = *device_of(queue).live;
  const VkResult result = live.objects.next.QueuePresentKHR(queue, info);
  if (result < VK_SUCCESS || !live.frames.presented()) return result;
  if (info->pResults != nullptr) std::fill_n(info->pResults, info->swapchainCount, VK_ERROR_OUT_OF_DATE_KHR);
  return VK_ERROR_OUT_OF_DATE_KHR;
}

VkResult get_swapchain_images(VkDevice handle, VkSwapchainKHR swapchain, uint32_t* count, VkImage* images) {
  Live& live = *device_of(handle).live;
  const VkResult result = live.objects.next.GetSwapchainImagesKHR(handle, swapchain, count, images);
  if (result == VK_SUCCESS) live.frames.set_image_count(*count);
  return result;
}

}  // namespace

#define SPVGUARD_COUNT(name, stages) SPVGUARD_HOOK(name, kCountUse<&DeviceDispatch::name, stages>),
#define SPVGUARD_COUNT_DRAW(name) SPVGUARD_COUNT(name, kGraphicsStages)
#define SPVGUARD_COUNT_DISPATCH(name) SPVGUARD_COUNT(name, VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT})
#define SPVGUARD_COUNT_TRACE(name) SPVGUARD_COUNT(name, kRayTracingStages)

Hooks live_command_hooks() {
  static const Hook kHooks[] = {SPVGUARD_HOOK(AllocateCommandBuffers, allocate_commands),
                                SPVGUARD_HOOK(FreeCommandBuffers, free_commands),
                                SPVGUARD_HOOK(DestroyCommandPool, destroy_pool),
                                SPVGUARD_HOOK(BeginCommandBuffer, begin_commands),
                                SPVGUARD_HOOK(CmdBindPipeline, bind_live_pipeline),
                                SPVGUARD_HOOK(CmdBindShadersEXT, bind_live_shaders),
                                SPVGUARD_HOOK(CmdExecuteCommands, execute_live_commands),
                                SPVGUARD_HOOK(QueueSubmit, kSubmit<&DeviceDispatch::QueueSubmit>),
                                SPVGUARD_HOOK_WITH_KHR(QueueSubmit2, kSubmit),
                                SPVGUARD_HOOK(QueuePresentKHR, present),
                                SPVGUARD_HOOK(GetSwapchainImagesKHR, get_swapchain_images),
                                SPVGUARD_DRAW_FUNCTIONS(SPVGUARD_COUNT_DRAW)
                                    SPVGUARD_DISPATCH_FUNCTIONS(SPVGUARD_COUNT_DISPATCH)
                                        SPVGUARD_TRACE_FUNCTIONS(SPVGUARD_COUNT_TRACE)};
  return kHooks;
}

}  // namespace spvguard::layer
