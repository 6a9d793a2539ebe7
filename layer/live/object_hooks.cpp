// Hooks the creation and destruction of what a rebuild needs.
//
// Such an object may outlive the application's call to destroy it, and so its allocator. It is made without one.
#include <algorithm>

#include "layer/live/live.h"

namespace spvguard::layer {
namespace {

Live& live_of(VkDevice handle) { return *device_of(handle).live; }

VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkShaderModule* module) {
  LiveObjects& objects = live_of(handle).objects;
  auto entry = objects.modules.entry_for(objects.shaders.of(objects.device, info->pCode, info->codeSize));
  const VkResult result = objects.next.CreateShaderModule(handle, info, allocator, module);
  if (result == VK_SUCCESS) objects.modules.insert(*module, std::move(entry));
  return result;
}

void destroy_module(VkDevice handle, VkShaderModule module, const VkAllocationCallbacks* allocator) {
  LiveObjects& objects = live_of(handle).objects;
  objects.modules.erase(module);
  objects.next.DestroyShaderModule(handle, module, allocator);
}

template <auto Create, auto Destroy, auto Map>
constexpr auto kCreateKept =
    []<typename Handle>(VkDevice handle, const auto* info, const VkAllocationCallbacks*, Handle* made) {
      LiveObjects& objects = live_of(handle).objects;
      const std::shared_ptr<Handle> kept(new Handle{}, [&next = objects.next](const Handle* owned) {
        if (*owned != VK_NULL_HANDLE) (next.*Destroy)(next.handle, *owned, nullptr);
        delete owned;
      });
      auto entry = (objects.*Map).entry_for(kept);
      const VkResult result = (objects.next.*Create)(handle, info, nullptr, made);
      if (result == VK_SUCCESS) (objects.*Map).insert(*kept = *made, std::move(entry));
      return result;
    };

template <auto Destroy, auto Map>
constexpr auto kDestroyKept = [](VkDevice handle, auto object, const VkAllocationCallbacks* allocator) {
  LiveObjects& objects = live_of(handle).objects;
  if (!(objects.*Map).erase(object)) (objects.next.*Destroy)(handle, object, allocator);
};

template <auto Destroy, auto Map>
constexpr auto kDestroyProgram = [](VkDevice handle, auto object, const VkAllocationCallbacks* allocator) {
  LiveObjects& objects = live_of(handle).objects;
  if (!(objects.*Map).erase(number_of(object))) (objects.next.*Destroy)(handle, object, allocator);
};

template <typename Info, typename Handle>
VkResult create_programs(Live& live, HandleMap<uint64_t, LiveProgram>& map, std::span<const Info> infos, Handle* made,
                         auto create) {
  std::fill_n(made, infos.size(), Handle{});  // Before anything can fail.
  std::vector<std::shared_ptr<LiveProgram>> programs;
  std::vector<HandleMap<uint64_t, LiveProgram>::NewEntry> entries;
  for (const Info& info : infos)
    entries.push_back(map.entry_for(programs.emplace_back(std::make_shared<LiveProgram>(live.objects, info))));
  const VkResult result = create();
  for (size_t i = 0; i < infos.size(); ++i) {
    if (made[i] == VK_NULL_HANDLE) continue;
    programs[i]->adopt(number_of(made[i]));
    map.insert(number_of(made[i]), std::move(entries[i]));
    live.objects.device.ignore_out_of_memory([&] { live.updater.catch_up(*programs[i]); });
  }
  return result;
}

template <auto Next>
constexpr auto kCreatePipelines = [](VkDevice handle, VkPipelineCache cache, uint32_t count, const auto* infos,
                                     const VkAllocationCallbacks*, VkPipeline* made) {
  Live& live = live_of(handle);
  return create_programs(live, live.objects.pipelines, std::span(infos, count), made,
                         [&] { return (live.objects.next.*Next)(handle, cache, count, infos, nullptr, made); });
};

// Vulkan lets any operation be done at once.
VkResult create_ray_tracing(VkDevice handle, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
                            const VkRayTracingPipelineCreateInfoKHR* infos, const VkAllocationCallbacks* /*allocator*/,
                            VkPipeline* made) {
  Live& live = live_of(handle);
  const VkResult result = create_programs(live, live.objects.pipelines, std::span(infos, count), made, [&] {
    return live.objects.next.CreateRayTracingPipelinesKHR(handle, VK_NULL_HANDLE, cache, count, infos, nullptr, made);
  });
  return result == VK_SUCCESS && operation != VK_NULL_HANDLE ? VK_OPERATION_NOT_DEFERRED_KHR : result;
}

// Linked shaders may be bound only together. So that each can change by itself, none is linked.
VkResult create_live_shaders(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT* asked,
                             const VkAllocationCallbacks* /*allocator*/, VkShaderEXT* made) {
  std::fill_n(made, count, VkShaderEXT{});
  Live& live = live_of(handle);
  std::vector infos(asked, asked + count);
  for (VkShaderCreateInfoEXT& info : infos) info.flags &= ~VkFlags{VK_SHADER_CREATE_LINK_STAGE_BIT_EXT};
  return create_programs(live, live.objects.shader_objects, std::span<const VkShaderCreateInfoEXT>(infos), made, [&] {
    return live.objects.next.CreateShadersEXT(handle, count, infos.data(), nullptr, made);
  });
}

}  // namespace

#define SPVGUARD_CREATE_KEPT(name, destroy, map) \
  SPVGUARD_HOOK(name, kCreateKept<&DeviceDispatch::name, &DeviceDispatch::destroy, &LiveObjects::map>)
// NOLINTNEXTLINE(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define SPVGUARD_DESTROY(name, hook, map) SPVGUARD_HOOK(name, hook<&DeviceDispatch::name, &LiveObjects::map>)
#define SPVGUARD_PIPELINES(name) SPVGUARD_HOOK(name, kCreatePipelines<&DeviceDispatch::name>)

Hooks live_object_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateShaderModule, create_module),
      SPVGUARD_HOOK(DestroyShaderModule, destroy_module),
      SPVGUARD_CREATE_KEPT(CreateDescriptorSetLayout, DestroyDescriptorSetLayout, set_layouts),
      SPVGUARD_CREATE_KEPT(CreatePipelineLayout, DestroyPipelineLayout, pipeline_layouts),
      SPVGUARD_CREATE_KEPT(CreateRenderPass, DestroyRenderPass, render_passes),
      SPVGUARD_CREATE_KEPT(CreateRenderPass2, DestroyRenderPass, render_passes),
      SPVGUARD_CREATE_KEPT(CreateRenderPass2KHR, DestroyRenderPass, render_passes),
      SPVGUARD_DESTROY(DestroyDescriptorSetLayout, kDestroyKept, set_layouts),
      SPVGUARD_DESTROY(DestroyPipelineLayout, kDestroyKept, pipeline_layouts),
      SPVGUARD_DESTROY(DestroyRenderPass, kDestroyKept, render_passes),
      SPVGUARD_PIPELINES(CreateComputePipelines),
      SPVGUARD_PIPELINES(CreateGraphicsPipelines),
      SPVGUARD_PIPELINES(CreateRayTracingPipelinesNV),
      SPVGUARD_HOOK(CreateRayTracingPipelinesKHR, create_ray_tracing),
      SPVGUARD_HOOK(CreateShadersEXT, create_live_shaders),
      SPVGUARD_DESTROY(DestroyPipeline, kDestroyProgram, pipelines),
      SPVGUARD_DESTROY(DestroyShaderEXT, kDestroyProgram, shader_objects),
  };
  return kHooks;
}

}  // namespace spvguard::layer
