// Copies a create info, and fills in its code and its libraries each time that it is used.
#include "layer/live/recipe.h"

#include "layer/live/deep_copy.h"
#include "layer/live/live_program.h"
#include "layer/results.h"
#include "layer/routes/pipeline_info.h"

namespace spvguard::layer {
namespace {

using StageInfo = VkPipelineShaderStageCreateInfo;

constexpr VkFlags kOnlyForFirstCreation = VkFlags{VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT} |
                                          VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
                                          VK_PIPELINE_CREATE_DERIVATIVE_BIT;
// NVIDIA's flag, and that of VK_EXT_device_generated_commands.
constexpr VkFlags64 kIndirectBindable = VK_PIPELINE_CREATE_INDIRECT_BINDABLE_BIT_NV | VkFlags64{1} << 38;
constexpr VkFlags kShaderIndirectBindable = 0x80;
constexpr const char* kIsBoundByDevice = "the device binds it by itself, in generated commands";
constexpr const char* kLacksCode = "it came without its SPIR-V";
constexpr const char* kTracesRays = "a ray-tracing pipeline's shaders are chosen by a table in the program's memory";

// The recipe owns all that its create info points to.
template <typename Struct>
Struct* writable(const void* chain, VkStructureType type) {
  return const_cast<Struct*>(find_struct<Struct>(chain, type));
}

// Puts the code in the stages, for as long as it lives.
class FilledStages {
 public:
  explicit FilledStages(const DeviceDispatch& next) : next_(next) {}
  ~FilledStages() {
    for (const VkShaderModule module : modules_) next_.DestroyShaderModule(next_.handle, module, nullptr);
  }
  FilledStages(const FilledStages&) = delete;
  FilledStages& operator=(const FilledStages&) = delete;

  VkResult fill(const StageInfo* stages, const std::vector<std::shared_ptr<LiveShader>>& shaders) {
    modules_.reserve(shaders.size());
    for (size_t i = 0; i < shaders.size(); ++i) {
      auto& stage = const_cast<StageInfo&>(stages[i]);
      VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
      if (auto* chained = writable<VkShaderModuleCreateInfo>(stage.pNext, code.sType))
        set_code(*chained, shaders[i]->code);
      if (stage.module == VK_NULL_HANDLE) continue;
      set_code(code, shaders[i]->code);
      VkShaderModule made = VK_NULL_HANDLE;
      if (const VkResult result = next_.CreateShaderModule(next_.handle, &code, nullptr, &made); result != VK_SUCCESS)
        return result;
      modules_.push_back(stage.module = made);
    }
    return VK_SUCCESS;
  }

 private:
  const DeviceDispatch& next_;
  std::vector<VkShaderModule> modules_;
};

}  // namespace

Recipe::Recipe(LiveObjects& objects, const VkGraphicsPipelineCreateInfo& info) : stages(kGraphicsStages) {
  add_libraries(objects, libraries_in(info.pNext));
  keep(objects.render_passes.find(info.renderPass));
  copy_pipeline(objects, info,
                has_shader_state(info) && info.pStages ? Stages{info.pStages, info.stageCount} : Stages{});
}

Recipe::Recipe(LiveObjects& objects, const VkComputePipelineCreateInfo& info) : stages(VK_SHADER_STAGE_COMPUTE_BIT) {
  copy_pipeline(objects, info, {&info.stage, 1});
}

Recipe::Recipe(LiveObjects& objects, const VkShaderCreateInfoEXT& info) : stages(info.stage), info_(info) {
  if (info.codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT) {
    obstacle = kLacksCode;
    return;
  }
  shaders.push_back(objects.shaders.of(objects.device, info.pCode, info.codeSize));
  auto& ours = std::get<VkShaderCreateInfoEXT>(info_);
  obstacle = (info.flags & kShaderIndirectBindable) != 0 ? kIsBoundByDevice : make_deep(ours, memory_);
  set_code(ours, shaders[0]->code);
  for (uint32_t i = 0; info.pSetLayouts != nullptr && i < info.setLayoutCount; ++i)
    keep(objects.set_layouts.find(info.pSetLayouts[i]));
}

Recipe::Recipe(LiveObjects& objects, const VkRayTracingPipelineCreateInfoKHR& info) : stages(kRayTracingStages) {
  add_libraries(objects, info.pLibraryInfo);
  add_stages(objects, {info.pStages, info.stageCount});
  obstacle = kTracesRays;
}

Recipe::Recipe(LiveObjects& objects, const VkRayTracingPipelineCreateInfoNV& info) : stages(kRayTracingStages) {
  add_stages(objects, {info.pStages, info.stageCount});
  obstacle = kTracesRays;
}

void Recipe::keep(std::shared_ptr<void> object) {
  if (object) kept_.push_back(std::move(object));
}

void Recipe::add_stages(LiveObjects& objects, Stages asked) {
  for (const StageInfo& stage : asked) {
    const auto* code = find_struct<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    auto shader = stage.module == VK_NULL_HANDLE && code != nullptr
                      ? objects.shaders.of(objects.device, code->pCode, code->codeSize)
                      : objects.modules.find(stage.module);
    if (!shader) obstacle = kLacksCode;
    if (shader) shaders.push_back(std::move(shader));
  }
}

void Recipe::add_libraries(LiveObjects& objects, const VkPipelineLibraryCreateInfoKHR* linked) {
  for (uint32_t i = 0; linked != nullptr && i < linked->libraryCount; ++i) {
    auto library = objects.pipelines.find(number_of(linked->pLibraries[i]));
    if (!library) obstacle = kLacksCode;
    if (library) libraries.push_back(std::move(library));
  }
}

template <typename Info>
void Recipe::copy_pipeline(LiveObjects& objects, const Info& asked, Stages own) {
  const VkFlags64 flags = pipeline_flags(asked);
  is_library = (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
  is_quick = !libraries.empty() || (flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0;
  const auto* binaries = find_struct<VkPipelineBinaryInfoKHR>(asked.pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
  if (binaries != nullptr && binaries->binaryCount != 0) obstacle = kLacksCode;
  if (obstacle.empty()) add_stages(objects, own);
  if ((flags & kIndirectBindable) != 0) obstacle = kIsBoundByDevice;
  if (!obstacle.empty()) return;

  keep(objects.pipeline_layouts.find(asked.layout));
  Info& ours = info_.emplace<Info>(asked);
  obstacle = make_deep(ours, memory_);
  ours.flags &= ~kOnlyForFirstCreation;
  ours.basePipelineHandle = VK_NULL_HANDLE;
  ours.basePipelineIndex = -1;
  if (auto* wide = writable<VkPipelineCreateFlags2CreateInfoKHR>(
          ours.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    wide->flags &= ~VkFlags64{kOnlyForFirstCreation};
}

VkResult Recipe::create(const DeviceDispatch& next, std::span<const uint64_t> linked, uint64_t& made) {
  if (const auto* info = std::get_if<VkShaderCreateInfoEXT>(&info_)) {
    VkShaderEXT shader = VK_NULL_HANDLE;
    const VkResult result = next.CreateShadersEXT(next.handle, 1, info, nullptr, &shader);
    made = number_of(shader);
    return result;
  }
  FilledStages filled(next);
  VkPipeline pipeline = VK_NULL_HANDLE;
  const auto create_with = [&](auto function, const auto& info, const StageInfo* own) {
    for (size_t i = 0; i < linked.size(); ++i)
      const_cast<VkPipeline*>(libraries_in(info.pNext)->pLibraries)[i] = std::bit_cast<VkPipeline>(linked[i]);
    const VkResult result = filled.fill(own, shaders);
    return result != VK_SUCCESS ? result : function(next.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  };
  const auto* graphics = std::get_if<VkGraphicsPipelineCreateInfo>(&info_);
  const auto* compute = std::get_if<VkComputePipelineCreateInfo>(&info_);
  const VkResult result = graphics != nullptr ? create_with(next.CreateGraphicsPipelines, *graphics, graphics->pStages)
                                              : create_with(next.CreateComputePipelines, *compute, &compute->stage);
  made = number_of(pipeline);
  return result;
}

}  // namespace spvguard::layer
