// Hooks the commands that begin and end a render pass, which gets one pair of markers for all its draws.
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

template <auto Next>
constexpr auto kBeginPass = [](VkCommandBuffer handle, const auto* info, auto... arguments) {
  const auto mark = [&](CommandBuffer& buffer) {
    buffer.record([&](Recording& recording) {
      if (buffer.markers) buffer.markers->before_pass(recording, rendering_flags(info));
    });
  };
  (with_commands(handle, mark).*Next)(handle, info, arguments...);
};

template <auto Next>
constexpr auto kEndPass = [](VkCommandBuffer handle, auto... arguments) {
  (with_commands(handle, [](CommandBuffer&) {}).*Next)(handle, arguments...);
  with_commands(handle, [](CommandBuffer& buffer) {
    if (buffer.markers && buffer.recording) buffer.markers->after_pass(*buffer.recording);
  });
};

}  // namespace

Hooks render_pass_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CmdBeginRenderPass, kBeginPass<&DeviceDispatch::CmdBeginRenderPass>),
      SPVGUARD_HOOK_WITH_KHR(CmdBeginRenderPass2, kBeginPass),
      SPVGUARD_HOOK_WITH_KHR(CmdBeginRendering, kBeginPass),
      SPVGUARD_HOOK(CmdEndRenderPass, kEndPass<&DeviceDispatch::CmdEndRenderPass>),
      SPVGUARD_HOOK_WITH_KHR(CmdEndRenderPass2, kEndPass),
      SPVGUARD_HOOK_WITH_KHR(CmdEndRendering, kEndPass),
      SPVGUARD_HOOK(CmdEndRendering2EXT, kEndPass<&DeviceDispatch::CmdEndRendering2EXT>),
      SPVGUARD_HOOK(CmdEndRendering2KHR, kEndPass<&DeviceDispatch::CmdEndRendering2KHR>),
  };
  return kHooks;
}

}  // namespace spvguard::layer
