// Hooks every command that runs shaders, to push the words that tell them their command.
#include <algorithm>

#include "layer/chain.h"
#include "layer/state/layouts.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

// A string that can be a template's argument.
template <size_t kSize>
struct FunctionName {
  constexpr FunctionName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }  // NOLINT(*-explicit-*)
  char text[kSize];
};

template <auto Next, VkShaderStageFlags kStages, FunctionName kName>
[[gnu::noinline]] void push_and_act(VkCommandBuffer handle, auto... arguments) {
  CommandBuffer* buffer = command_buffers().find(handle);
  if (buffer == nullptr) return (device_of(handle).next.*Next)(handle, arguments...);
  buffer->before_action(kStages, kName.text);
  (buffer->device.next.*Next)(handle, arguments...);
  buffer->after_action();
}

// Set before any hook is handed out. Unlike command_buffers(), reading it makes no call.
std::atomic<const HandleTable<CommandBuffer>*> all_buffers;

// A repeated draw makes no call but the driver's, so its arguments stay in their registers.
template <auto Next, VkShaderStageFlags kStages, FunctionName kName>
constexpr auto kAction = [](VkCommandBuffer handle, auto... arguments) {
  CommandBuffer* buffer = all_buffers.load(std::memory_order_acquire)->try_find(handle);
  if (buffer == nullptr || !buffer->repeat_action(kStages, kName.text))
    return push_and_act<Next, kStages, kName>(handle, arguments...);
  (buffer->device.next.*Next)(handle, arguments...);
};

// Preprocessing fixes the push constants long before the commands run, and in another command buffer. So such commands
// are told nothing, both then and when they run.
const DeviceDispatch& before_generated_commands(VkCommandBuffer handle, VkShaderStageFlags stages,
                                                const char* function) {
  return with_commands(handle, [&](CommandBuffer& buffer) {
    buffer.before_action(stages, function);
    if (function != nullptr) return;
    buffer.device.ignore_out_of_memory([&] {
      buffer.device.warn_incomplete(
          "descriptors and ranges are not checked in generated commands that were preprocessed");
    });
  });
}

// A pipeline layout that is described in the chain must stay compatible with the pipeline's, whose ranges are extended.
VkResult create_commands_layout(VkDevice handle, const VkIndirectCommandsLayoutCreateInfoEXT* info,
                                const VkAllocationCallbacks* allocator, VkIndirectCommandsLayoutEXT* layout) {
  Device& device = device_of(handle);
  VkIndirectCommandsLayoutCreateInfoEXT ours = *info;
  StructCopies copies;
  if (auto* chained =
          copies.edit<VkPipelineLayoutCreateInfo>(ours.pNext, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO))
    layout_of(device, *chained);
  return device.next.CreateIndirectCommandsLayoutEXT(handle, &ours, allocator, layout);
}

void execute_generated(VkCommandBuffer handle, VkBool32 is_preprocessed, const VkGeneratedCommandsInfoEXT* info) {
  before_generated_commands(handle, info->shaderStages, is_preprocessed ? nullptr : "vkCmdExecuteGeneratedCommandsEXT")
      .CmdExecuteGeneratedCommandsEXT(handle, is_preprocessed, info);
  with_commands(handle, [](CommandBuffer& buffer) { buffer.after_action(); });
}

void preprocess_generated(VkCommandBuffer handle, const VkGeneratedCommandsInfoEXT* info, VkCommandBuffer state) {
  before_generated_commands(state, info->shaderStages, nullptr).CmdPreprocessGeneratedCommandsEXT(handle, info, state);
}

void execute_generated_nv(VkCommandBuffer handle, VkBool32 is_preprocessed, const VkGeneratedCommandsInfoNV* info) {
  before_generated_commands(handle, stages_of(info->pipelineBindPoint),
                            is_preprocessed ? nullptr : "vkCmdExecuteGeneratedCommandsNV")
      .CmdExecuteGeneratedCommandsNV(handle, is_preprocessed, info);
  with_commands(handle, [](CommandBuffer& buffer) { buffer.after_action(); });
}

void preprocess_generated_nv(VkCommandBuffer handle, const VkGeneratedCommandsInfoNV* info) {
  before_generated_commands(handle, stages_of(info->pipelineBindPoint), nullptr)
      .CmdPreprocessGeneratedCommandsNV(handle, info);
}

}  // namespace

#define SPVGUARD_ACTION(name, stages) SPVGUARD_HOOK(name, kAction<&DeviceDispatch::name, stages, "vk" #name>),
#define SPVGUARD_DRAW(name) SPVGUARD_ACTION(name, kGraphicsStages)
#define SPVGUARD_DISPATCH(name) SPVGUARD_ACTION(name, VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT})
#define SPVGUARD_TRACE(name) SPVGUARD_ACTION(name, kRayTracingStages)

Hooks action_hooks() {
  all_buffers = &command_buffers();
  static const Hook kHooks[] = {SPVGUARD_HOOK(CreateIndirectCommandsLayoutEXT, create_commands_layout),
                                SPVGUARD_HOOK(CmdExecuteGeneratedCommandsEXT, execute_generated),
                                SPVGUARD_HOOK(CmdPreprocessGeneratedCommandsEXT, preprocess_generated),
                                SPVGUARD_HOOK(CmdExecuteGeneratedCommandsNV, execute_generated_nv),
                                SPVGUARD_HOOK(CmdPreprocessGeneratedCommandsNV, preprocess_generated_nv),
                                SPVGUARD_DRAW_FUNCTIONS(SPVGUARD_DRAW) SPVGUARD_DISPATCH_FUNCTIONS(SPVGUARD_DISPATCH)
                                    SPVGUARD_TRACE_FUNCTIONS(SPVGUARD_TRACE)};
  return kHooks;
}

}  // namespace spvguard::layer
