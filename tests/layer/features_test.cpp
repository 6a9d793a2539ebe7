// What the layer adds to an instance and a device.
#include "layer/chain.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

using layer::find_struct;
using testing::Contains;
using testing::UnorderedElementsAre;

// The features that are on, by name, with the struct that holds them where there is a choice.
std::vector<std::string> features_in(const VkDeviceCreateInfo& info) {
  std::vector<std::string> names;
#define NOTE(Struct, TYPE, member, label)                                                                              \
  if (const auto* found = find_struct<VkPhysicalDevice##Struct>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE); \
      found != nullptr && found->member)                                                                               \
  names.emplace_back(label)
  NOTE(Features2, FEATURES_2, features.robustBufferAccess, "robust buffers in Features2");
  NOTE(Vulkan12Features, VULKAN_1_2_FEATURES, shaderBufferInt64Atomics, "int64 in 1.2");
  NOTE(Vulkan12Features, VULKAN_1_2_FEATURES, timelineSemaphore, "timeline");
  NOTE(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES, shaderBufferInt64Atomics, "int64");
  NOTE(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES, shaderSharedInt64Atomics, "shared int64");
  NOTE(ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT, shaderBufferFloat32Atomics, "float32");
  NOTE(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT, robustBufferAccess2, "robust buffers 2");
  NOTE(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT, robustImageAccess2, "robust images 2");
  NOTE(ImageRobustnessFeatures, IMAGE_ROBUSTNESS_FEATURES, robustImageAccess, "robust images");
  NOTE(ShaderDemoteToHelperInvocationFeatures, SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
       shaderDemoteToHelperInvocation, "demote");
#undef NOTE
  if (info.pEnabledFeatures != nullptr && info.pEnabledFeatures->robustBufferAccess)
    names.emplace_back("robust buffers");
  return names;
}

class Features : public TestDriverTest {
 protected:
  Features() {
    set("bounds_storage", "zero");  // The robustness that is on by default has tests of its own.
    driver.on_device = [this](const VkDeviceCreateInfo& info) {
      features = features_in(info);
      extensions.assign(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount);
      return refuse_features && !features.empty() ? VK_ERROR_FEATURE_NOT_PRESENT : VK_SUCCESS;
    };
  }

  std::vector<std::string> features_with(const GpuOptions& options = {}) {
    const Gpu gpu{options};
    return features;
  }

  bool refuse_features = false;
  std::vector<std::string> features, extensions;
};

TEST_F(Features, ForAtomicsAreTurnedOnWhereTheDeviceHasThem) {
  EXPECT_THAT(features_with(kNoLayer), IsEmpty());
  EXPECT_THAT(features_with(), UnorderedElementsAre("int64", "float32"));
  EXPECT_THAT(extensions, ElementsAre("VK_EXT_shader_atomic_float"));
  set("atomics", "off");
  EXPECT_THAT(features_with(), IsEmpty());
  EXPECT_THAT(extensions, IsEmpty());
}

TEST_F(Features, ComeWithTheirExtensionsOnVulkan10) {
  GpuOptions options;
  options.application.apiVersion = VK_API_VERSION_1_0;
  EXPECT_THAT(features_with(options), UnorderedElementsAre("int64", "float32"));
  EXPECT_THAT(extensions, UnorderedElementsAre("VK_KHR_shader_atomic_int64", "VK_EXT_shader_atomic_float"));
  EXPECT_THAT(driver.instance_extensions, Contains("VK_KHR_get_physical_device_properties2"));
}

TEST_F(Features, GoIntoCopiesOfTheApplicationsOwnStructs) {
  set("bounds_storage", "driver");
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                       .timelineSemaphore = VK_TRUE};
  VkBaseOutStructure future{static_cast<VkStructureType>(1000999000), reinterpret_cast<VkBaseOutStructure*>(&v12)};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &future};
  driver.on_device = [&, note = driver.on_device](const VkDeviceCreateInfo& info) {
    EXPECT_NE(find_struct<void>(info.pNext, future.sType), nullptr);
    EXPECT_EQ(info.pEnabledFeatures, nullptr);
    EXPECT_FALSE(all.features.robustBufferAccess || v12.shaderBufferInt64Atomics);
    EXPECT_EQ(all.pNext, &future);
    return note(info);
  };
  EXPECT_THAT(
      features_with({.device_chain = &all}),
      UnorderedElementsAre("timeline", "int64 in 1.2", "float32", "robust buffers in Features2", "robust buffers 2"));
}

TEST_F(Features, ForTheDriverPolicyAreTheStrongestThatThereAre) {
  set("atomics", "off");
  set("bounds_uniform", "driver");
  EXPECT_THAT(features_with(), UnorderedElementsAre("robust buffers", "robust buffers 2"));
  EXPECT_THAT(extensions, ElementsAre("VK_EXT_robustness2"));
  set("bounds_image", "driver");
  EXPECT_THAT(features_with(), UnorderedElementsAre("robust buffers", "robust buffers 2", "robust images 2"));
  driver.has_robustness2 = false;
  EXPECT_THAT(features_with(), UnorderedElementsAre("robust buffers", "robust images"));
  EXPECT_EQ(log(), "");
}

TEST_F(Features, ThatWouldBreakUpdateAfterBindStayOffWithAWarning) {
  set("atomics", "off");
  set("bounds_storage", "driver");
  const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE};
  EXPECT_THAT(features_with({.device_chain = &v12}), Contains("robust buffers"));
  driver.robust_with_update_after_bind = false;
  EXPECT_THAT(features_with({.device_chain = &v12}), IsEmpty());
  EXPECT_THAT(log(), HasSubstr("buffers left to the driver are not protected"));
}

TEST_F(Features, ThatTheDriverRefusesAreDroppedAndNotReliedOn) {
  const Words module = shader("atomicAdd(wide, 1); wide = 2;",
                              "#extension GL_EXT_shader_atomic_int64 : require\n"
                              "#extension GL_ARB_gpu_shader_int64 : require\n"
                              "layout(binding = 0) buffer Wide { uint64_t wide; };");
  for (const bool refuse : {false, true}) {
    refuse_features = refuse;
    Gpu gpu;
    EXPECT_EQ(count(driver.code_of(gpu.module(module))[0], "OpAtomicStore"), refuse ? 0 : 1);
    EXPECT_EQ(occurrences(log(), "so it was created as the application asked"), refuse ? 1 : 0);
  }
}

TEST_F(Features, ThatTheLayerAddsDoNotCountAsTheApplicationsRequest) {
  set("bounds_storage", "driver");
  const Words module = shader("result = tail[index].x;", "layout(binding = 1) uniform Block { uvec4 tail[2]; };");
  Gpu gpu;
  EXPECT_NE(driver.code_of(gpu.module(module))[0], module);
}

TEST_F(Features, ThatTheDeviceLacksHaveNoFunctions) {
  driver.missing_function = "vkCreateRayTracingPipelinesNV";
  const Gpu gpu;
  EXPECT_EQ(vkGetDeviceProcAddr(gpu.device, "vkCreateRayTracingPipelinesNV"), nullptr);
}

}  // namespace
}  // namespace spvguard::test
