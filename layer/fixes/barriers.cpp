// The fixes `barrier_before` and `barrier_after` record a full memory barrier around the commands that use a shader.
// The setting `hide` leaves those commands out.
//
// No such barrier may stand inside a render pass, and what a pass will use is not known when it begins. So once a
// shader of a draw has `barrier_before`, every pass gets that barrier.
#include "layer/fixes/fixed_programs.h"
#include "layer/state/stages.h"

namespace spvguard::layer {
namespace {

// One call on a command buffer.
struct FixedCommands {
  explicit FixedCommands(VkCommandBuffer own_handle) : handle(own_handle) {}

  void barrier() const {
    const VkMemoryBarrier everything{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VkFlags{VK_ACCESS_MEMORY_READ_BIT} | VK_ACCESS_MEMORY_WRITE_BIT};
    next.CmdPipelineBarrier(handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                            &everything, 0, nullptr, 0, nullptr);
  }

  static LayerFixes fixes_of(const FixedPrograms::Map& map, auto object) {
    const auto found = map.find(number_of(object));
    return found ? *found : LayerFixes{};
  }

  LayerFixes bound(VkShaderStageFlags stages) const {
    LayerFixes all;
    state.bound.for_each(stages, [&](const LayerFixes& one) { all.add(one); });
    return all;
  }

  void run(VkShaderStageFlags stages, const LayerFixes& fixes, auto command) {
    if (fixes.hidden) return;
    const bool is_in_pass = state.is_in_pass || (stages & kGraphicsStages) != 0;
    if (fixes.barrier_before && !is_in_pass) barrier();
    command();
    if (fixes.barrier_after && !is_in_pass) barrier();
    state.wants_barrier_after_pass |= fixes.barrier_after && is_in_pass;
    if (fixes.barrier_before && state.is_in_pass && !state.has_barrier_before_pass) {
      device.ignore_out_of_memory([&] {
        device.log.once(settings::Level::Warning,
                        "barrier_before missed a render pass that had begun before its shader was created");
      });
    }
  }

  const VkCommandBuffer handle;
  const Device& device = device_of(handle);
  FixedPrograms& programs = *device.fixed;
  const DeviceDispatch& next = programs.next;
  const std::shared_ptr<FixedPrograms::Commands> known = programs.commands.find(handle);
  FixedPrograms::Commands unknown;  // Only if the application records without having begun.
  FixedPrograms::Commands& state = known ? *known : unknown;
};

VkResult begin_fixed_commands(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  FixedPrograms& programs = *device_of(handle).fixed;
  auto entry = programs.commands.entry_for(std::make_shared<FixedPrograms::Commands>());
  programs.commands.erase(handle);
  programs.commands.insert(handle, std::move(entry));
  return programs.next.BeginCommandBuffer(handle, info);
}

// Only a secondary command buffer has anything left to say, to the one that executes it.
VkResult end_fixed_commands(VkCommandBuffer handle) {
  const FixedCommands commands(handle);
  if (!commands.state.wants_barrier_after_pass) commands.programs.commands.erase(handle);
  return commands.next.EndCommandBuffer(handle);
}

void execute_fixed_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  const FixedCommands commands(handle);
  for (const VkCommandBuffer each : std::span(secondaries, count)) {
    const auto secondary = commands.programs.commands.find(each);
    commands.state.wants_barrier_after_pass |= secondary && secondary->wants_barrier_after_pass;
  }
  commands.next.CmdExecuteCommands(handle, count, secondaries);
}

template <auto Next>
constexpr auto kBindFixed = [](VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline, auto... group) {
  const FixedCommands commands(handle);
  commands.state.bound.bind_pipeline(stages_of(point), FixedCommands::fixes_of(commands.programs.pipelines, pipeline));
  (commands.next.*Next)(handle, point, pipeline, group...);
};

void bind_fixed_shaders(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits* stages,
                        const VkShaderEXT* shaders) {
  const FixedCommands commands(handle);
  for (uint32_t i = 0; i < count; ++i) {
    const VkShaderEXT shader = shaders != nullptr ? shaders[i] : VkShaderEXT{};
    commands.state.bound.bind_shader(stages[i], FixedCommands::fixes_of(commands.programs.shader_objects, shader));
  }
  commands.next.CmdBindShadersEXT(handle, count, stages, shaders);
}

template <auto Next, VkShaderStageFlags kStages>
constexpr auto kRunFixed = [](VkCommandBuffer handle, auto... arguments) {
  FixedCommands commands(handle);
  commands.run(kStages, commands.bound(kStages), [&] { (commands.next.*Next)(handle, arguments...); });
};

VkShaderStageFlags generated_stages(const VkGeneratedCommandsInfoEXT* info) { return info->shaderStages; }
VkShaderStageFlags generated_stages(const VkGeneratedCommandsInfoNV* info) {
  return stages_of(info->pipelineBindPoint);
}

// The device chooses their pipelines, so they get every barrier that some shader may have.
template <auto Next>
constexpr auto kRunGenerated = [](VkCommandBuffer handle, VkBool32 is_preprocessed, const auto* info) {
  FixedCommands commands(handle);
  LayerFixes fixes = commands.programs.possible;
  fixes.barrier_before &= !commands.state.is_in_pass;
  commands.run(generated_stages(info), fixes, [&] { (commands.next.*Next)(handle, is_preprocessed, info); });
};

// Nothing may stand between a pass that is suspended and the one that resumes it, which may be in another command
// buffer.
template <auto Next>
constexpr auto kBeginFixedPass = [](VkCommandBuffer handle, const auto* info, auto... arguments) {
  const FixedCommands commands(handle);
  FixedPrograms::Commands& state = commands.state;
  const bool resumes = (rendering_flags(info) & VK_RENDERING_RESUMING_BIT) != 0;
  state.has_barrier_before_pass = commands.programs.draws_need_barrier_before;
  if (state.has_barrier_before_pass && !resumes) commands.barrier();
  if (!resumes || !state.is_suspending)
    state.wants_barrier_after_pass = resumes && commands.programs.draws_need_barrier_after;
  state.is_suspending = (rendering_flags(info) & VK_RENDERING_SUSPENDING_BIT) != 0;
  state.is_in_pass = true;
  (commands.next.*Next)(handle, info, arguments...);
};

template <auto Next>
constexpr auto kEndFixedPass = [](VkCommandBuffer handle, auto... arguments) {
  const FixedCommands commands(handle);
  (commands.next.*Next)(handle, arguments...);
  commands.state.is_in_pass = false;
  if (!commands.state.is_suspending && std::exchange(commands.state.wants_barrier_after_pass, false))
    commands.barrier();
};

template <auto Next, FixedPrograms::Map FixedPrograms::*kMap>
constexpr auto kDestroyFixed = [](VkDevice handle, auto object, const VkAllocationCallbacks* allocator) {
  FixedPrograms& programs = *device_of(handle).fixed;
  (programs.*kMap).erase(number_of(object));
  (programs.next.*Next)(handle, object, allocator);
};

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define SPVGUARD_FIXED(name, hook) SPVGUARD_HOOK(name, hook<&DeviceDispatch::name>)
#define SPVGUARD_RUN(name, stages) SPVGUARD_HOOK(name, kRunFixed<&DeviceDispatch::name, stages>),
#define SPVGUARD_RUN_DRAW(name) SPVGUARD_RUN(name, kGraphicsStages)
#define SPVGUARD_RUN_DISPATCH(name) SPVGUARD_RUN(name, VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT})
#define SPVGUARD_RUN_TRACE(name) SPVGUARD_RUN(name, kRayTracingStages)

Hooks barrier_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(DestroyPipeline, kDestroyFixed<&DeviceDispatch::DestroyPipeline, &FixedPrograms::pipelines>),
      SPVGUARD_HOOK(DestroyShaderEXT, kDestroyFixed<&DeviceDispatch::DestroyShaderEXT, &FixedPrograms::shader_objects>),
      SPVGUARD_HOOK(BeginCommandBuffer, begin_fixed_commands),
      SPVGUARD_HOOK(EndCommandBuffer, end_fixed_commands),
      SPVGUARD_HOOK(CmdExecuteCommands, execute_fixed_commands),
      SPVGUARD_HOOK(CmdBindShadersEXT, bind_fixed_shaders),
      SPVGUARD_FIXED(CmdBindPipeline, kBindFixed),
      SPVGUARD_FIXED(CmdBindPipelineShaderGroupNV, kBindFixed),
      SPVGUARD_FIXED(CmdExecuteGeneratedCommandsEXT, kRunGenerated),
      SPVGUARD_FIXED(CmdExecuteGeneratedCommandsNV, kRunGenerated),
      SPVGUARD_FIXED(CmdBeginRenderPass, kBeginFixedPass),
      SPVGUARD_HOOK_WITH_KHR(CmdBeginRenderPass2, kBeginFixedPass),
      SPVGUARD_HOOK_WITH_KHR(CmdBeginRendering, kBeginFixedPass),
      SPVGUARD_FIXED(CmdEndRenderPass, kEndFixedPass),
      SPVGUARD_HOOK_WITH_KHR(CmdEndRenderPass2, kEndFixedPass),
      SPVGUARD_HOOK_WITH_KHR(CmdEndRendering, kEndFixedPass),
      SPVGUARD_FIXED(CmdEndRendering2EXT, kEndFixedPass),
      SPVGUARD_FIXED(CmdEndRendering2KHR, kEndFixedPass),
      SPVGUARD_DRAW_FUNCTIONS(SPVGUARD_RUN_DRAW) SPVGUARD_DISPATCH_FUNCTIONS(SPVGUARD_RUN_DISPATCH)
          SPVGUARD_TRACE_FUNCTIONS(SPVGUARD_RUN_TRACE)};
  return kHooks;
}

}  // namespace spvguard::layer
