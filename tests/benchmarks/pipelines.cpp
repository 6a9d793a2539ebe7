// What the layer adds to creating the compute pipelines of a folder of modules.
//
// The layer's own work is too small to see beside the noise of compiling. So it is timed with pipelines that ask the
// driver not to compile, and compared with the time that compiling takes.
#include <spvguard/reflect.h>

#include <algorithm>
#include <string>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"
#include "tests/benchmarks/timing.h"

namespace spvguard::bench {
namespace {

void must(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call gave " + std::to_string(result));
}

struct Shader {
  Words code;
  ReflectedEntryPoint entry;
};

// Lasts until the program ends, with all the core features on.
class Device {
 public:
  explicit Device(bool layered) {
    runner::InstanceOptions options{VkApplicationInfo{.apiVersion = VK_API_VERSION_1_3}};
    if (layered) options.layers = {"VK_LAYER_SPVGUARD_rewrite"};
    VkInstance instance{};
    must(runner::create_instance(options, instance));
    VkPhysicalDevice physical = runner::choose_device(instance);
    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
    must(vkCreateDevice(physical, &info, nullptr, &device_));
    volkLoadDeviceTable(&vk_, device_);
  }

  // Everything from the layout to the pipeline.
  void create(const Words& code, const ReflectedEntryPoint& entry, bool compile) const {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const LayoutSet& set : default_layout({&entry, 1}).sets) {
      for (const LayoutBinding& each : set.bindings) {
        bindings.push_back({each.binding, static_cast<VkDescriptorType>(each.type), std::max(each.count, 1U),
                            VK_SHADER_STAGE_COMPUTE_BIT});
      }
    }
    const VkDescriptorSetLayoutCreateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                   static_cast<uint32_t>(bindings.size()), bindings.data()};
    VkDescriptorSetLayout set_layout{};
    must(vk_.vkCreateDescriptorSetLayout(device_, &set_info, nullptr, &set_layout));
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, 256};
    const VkPipelineLayoutCreateInfo layout_info{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &push};
    const VkShaderModuleCreateInfo module_info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                               code.size() * sizeof(Word), code.data()};
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
    info.flags = compile ? 0 : VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  nullptr,
                  0,
                  VK_SHADER_STAGE_COMPUTE_BIT,
                  {},
                  entry.name.c_str()};
    must(vk_.vkCreatePipelineLayout(device_, &layout_info, nullptr, &info.layout));
    must(vk_.vkCreateShaderModule(device_, &module_info, nullptr, &info.stage.module));
    VkPipeline pipeline{};
    const VkResult result = vk_.vkCreateComputePipelines(device_, {}, 1, &info, nullptr, &pipeline);
    if (result != (compile ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED)) {
      throw std::runtime_error("creating a pipeline gave " + std::to_string(result) + "; is the driver's cache off?");
    }
    vk_.vkDestroyPipeline(device_, pipeline, nullptr);
    vk_.vkDestroyShaderModule(device_, info.stage.module, nullptr);
    vk_.vkDestroyPipelineLayout(device_, info.layout, nullptr);
    vk_.vkDestroyDescriptorSetLayout(device_, set_layout, nullptr);
  }

 private:
  VkDevice device_{};
  VolkDeviceTable vk_{};
};

// Those with one compute entry point and one descriptor set, that need no extension.
std::vector<Shader> read_shaders(const std::filesystem::path& folder) {
  std::vector<Shader> shaders;
  for (const Words& module : read_modules(folder)) {
    const Reflection reflection = reflect(module);
    const std::string_view bytes(reinterpret_cast<const char*>(module.data()), module.size() * sizeof(Word));
    if (reflection.entry_points.size() != 1 || bytes.find("_cooperative_") != std::string_view::npos ||
        bytes.find("SPV_KHR_bfloat16") != std::string_view::npos) {
      continue;
    }
    const ReflectedEntryPoint& entry = reflection.entry_points[0];
    if (entry.stage != Stage::Compute || std::ranges::any_of(entry.bindings, &ReflectedBinding::set)) continue;
    shaders.push_back({module, entry});
  }
  if (shaders.empty()) throw std::runtime_error("no compute shader in " + folder.string() + " can be used");
  return shaders;
}

void run(const std::filesystem::path& folder, int rounds) {
  const std::vector<Shader> shaders = read_shaders(folder);
  const Device bare(false), layered(true);
  double original = 0, guarded = 0, own_work = 0;
  for (const Shader& shader : shaders) {
    const auto fastest = [&](const Device& device, bool compile) {
      double least = 1e30;
      for (int round = 0; round < rounds; ++round) {
        least = std::min(least, seconds_for([&] { device.create(shader.code, shader.entry, compile); }));
      }
      return least;
    };
    original += fastest(bare, true);
    guarded += fastest(layered, true);
    own_work += fastest(layered, false) - fastest(bare, false);
  }
  std::printf(
      "| Pipelines | With no layer, ms | The layer's own work | The driver's extra work |\n|---|---|---|---|\n");
  std::printf("| %zu | %.0f | %.1f%% | %.0f%% |\n", shaders.size(), original * 1e3, 100 * own_work / original,
              100 * ((guarded - own_work) / original - 1));
}

}  // namespace
}  // namespace spvguard::bench

int main(int argc, char** argv) {
  return spvguard::bench::reporting_errors([&] {
    if (argc != 3) throw std::runtime_error("usage: bench_pipelines FOLDER ROUNDS");
    spvguard::bench::run(argv[1], std::stoi(argv[2]));
  });
}
