// Creates a pipeline on RADV's null device, and reads its statistics through VK_KHR_pipeline_executable_properties.
#include "tests/cost/amd_compiler.h"

#include <array>
#include <filesystem>
#include <stdexcept>

#include "cli/test/child.h"
#include "cli/test/gpu/device.h"
#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"
#include "layer/os/text.h"
#include "tests/support/files.h"

namespace spvguard::cost {
namespace {

using runner::check;
using runner::count_of;

constexpr const char* kChip = "navi21";
constexpr uint32_t kVulkan = VK_API_VERSION_1_3;
constexpr double kSeconds = 120;

// Empty if there is none.
std::string radv_manifest() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/share/vulkan/icd.d", ignored)) {
    const std::string name = entry.path().filename();
    if (name == "radeon_icd.json" || name == "radeon_icd.x86_64.json" || name == "radeon_icd.aarch64.json")
      return entry.path();
  }
  return "";
}

// The user's own drivers, layers and settings stay out.
runner::ChildResult run_on_radv(const std::function<void(std::vector<std::string>&)>& work, Environment variables) {
  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& each) {
    return matches_pattern("VK_*", each.first) || matches_pattern("RADV_*", each.first) || each.first == "SPVGUARD";
  });
  variables.insert(
      {{"VK_DRIVER_FILES", radv_manifest()}, {"RADV_FORCE_FAMILY", kChip}, {"MESA_SHADER_CACHE_DISABLE", "true"}});
  variables.merge(environment);
  const test::ScratchFolder folder;
  return runner::run_in_child(work, variables, kSeconds, folder / "log");
}

VkPhysicalDevice find_device() {
  VkInstance instance = VK_NULL_HANDLE;
  check(runner::create_instance({.application = VkApplicationInfo{.apiVersion = kVulkan}}, instance),
        "vkCreateInstance");
  return runner::choose_device(instance, kChip);
}

// Nothing is destroyed: the process ends, and a device with no GPU behind it cannot be waited for.
VkDevice create_device(bool is_robust) {
  VkPhysicalDevice physical = find_device();
  runner::DeviceFeatures features(physical, kVulkan);
  std::vector<std::string> names{"pipelineExecutableInfo", "runtimeDescriptorArray",
                                 "shaderStorageBufferArrayDynamicIndexing"};
  if (is_robust) names.insert(names.end(), {"robustBufferAccess", "robustBufferAccess2", "robustImageAccess2"});
  for (const std::string& name : names) {
    if (!features.enable(name)) throw std::runtime_error("RADV lacks " + name);
  }
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  features.fill(info);
  VkDevice device = VK_NULL_HANDLE;
  check(vkCreateDevice(physical, &info, nullptr, &device), "vkCreateDevice");
  volkLoadDevice(device);
  return device;
}

VkDescriptorSetLayout create_set_layout(VkDevice device, uint32_t bindings, uint32_t descriptors) {
  std::vector<VkDescriptorSetLayoutBinding> list(bindings);
  for (uint32_t i = 0; i < bindings; ++i)
    list[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = bindings, .pBindings = list.data()};
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  check(vkCreateDescriptorSetLayout(device, &info, nullptr, &layout), "vkCreateDescriptorSetLayout");
  return layout;
}

VkPipeline create_pipeline(VkDevice device, const Words& module) {
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main"}};
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = WordSpan(module).size_bytes(),
                                      .pCode = module.data()};
  check(vkCreateShaderModule(device, &code, nullptr, &info.stage.module), "vkCreateShaderModule");

  const std::array sets{create_set_layout(device, 4, 1), create_set_layout(device, 1, 1024)};
  const VkPushConstantRange push_constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = count_of(sets),
                                          .pSetLayouts = sets.data(),
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &push_constants};
  check(vkCreatePipelineLayout(device, &layout, nullptr, &info.layout), "vkCreatePipelineLayout");

  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "vkCreateComputePipelines");
  return pipeline;
}

uint64_t statistic(VkDevice device, VkPipeline pipeline, const std::string& name) {
  const VkPipelineExecutableInfoKHR executable{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                               .pipeline = pipeline};
  uint32_t count = 0;
  check(vkGetPipelineExecutableStatisticsKHR(device, &executable, &count, nullptr), "counting the statistics");
  std::vector<VkPipelineExecutableStatisticKHR> all(count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  check(vkGetPipelineExecutableStatisticsKHR(device, &executable, &count, all.data()), "reading the statistics");
  for (const VkPipelineExecutableStatisticKHR& each : all) {
    if (each.name == name) return each.value.u64;
  }
  throw std::runtime_error("RADV has no statistic called " + name);
}

}  // namespace

std::optional<std::string> reason_to_skip() {
  if (radv_manifest().empty()) return "RADV is not in /usr/share/vulkan/icd.d; Debian has it in mesa-vulkan-drivers";
  const runner::ChildResult child = run_on_radv([](auto&) { find_device(); }, {});
  if (child.ending == runner::Ending::Finished) return std::nullopt;
  return "RADV gives no device for RADV_FORCE_FAMILY=" + std::string(kChip) + ": " + child.reason;
}

Counts compile(const Words& module, bool is_robust_application, const Environment& variables) {
  const auto work = [&](std::vector<std::string>& fields) {
    VkDevice device = create_device(is_robust_application);
    VkPipeline pipeline = create_pipeline(device, module);
    for (const char* name : {"Instructions", "Branches"})
      fields.push_back(std::to_string(statistic(device, pipeline, name)));
  };
  const runner::ChildResult child = run_on_radv(work, variables);
  if (child.ending != runner::Ending::Finished) throw std::runtime_error(child.reason + "\n" + child.output);
  return {std::stoull(child.fields.at(0)), std::stoull(child.fields.at(1))};
}

}  // namespace spvguard::cost
