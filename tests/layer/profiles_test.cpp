// What the layer tells profiles about the program and the device, and what it does with their answers.
#include "layer/chain.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

const Options kClamp{.bounds = Policies{Policy::Clamp}};

using Profiles = TestDriverTest;

TEST_F(Profiles, SeeTheApplicationAndTheDevice) {
  const Words module = overrun();
  const std::pair<const char*, bool> conditions[] = {{"application = 'Game'", true},
                                                     {"application = 'DXVK'", false},
                                                     {"application_version = '1.2'", true},
                                                     {"engine = 'DXVK'", true},
                                                     {"engine_version = '2.3'", true},
                                                     {"engine_version = '1.2'", false},
                                                     {"vendor = 'amd'", true},
                                                     {"vendor = 'nvidia'", false},
                                                     {"driver = 'radv'", true},
                                                     {"driver = 'amdvlk'", false},
                                                     {"driver_version = '24.1'", true},
                                                     {"driver_version = '<24'", false},
                                                     {"executable = 'layer_tests'", true}};
  for (const uint32_t version : {VK_API_VERSION_1_0, VK_API_VERSION_1_3}) {
    for (const auto& [condition, holds] : conditions) {
      use_profile(std::string{condition} + "\nbounds = 'clamp'\n");
      Gpu gpu{{.application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, nullptr, "Game", VK_MAKE_API_VERSION(0, 1, 2, 0),
                               "DXVK", VK_MAKE_API_VERSION(0, 2, 3, 0), version}}};
      EXPECT_EQ(driver.code_of(gpu.module(module))[0] == guarded(module, kClamp), holds) << condition;
    }
  }
  EXPECT_EQ(log(), "");
}

TEST_F(Profiles, SetSingleShadersAndGetTheFeaturesForThem) {
  const Words clamped = overrun(), left = overrun(), other = overrun();
  use_profile("[[rule]]\nshader = '" + hash_of(clamped) + "'\nbounds = 'clamp'\n[[rule]]\nshader = '" + hash_of(left) +
              "'\nbounds_storage = 'driver'\n");
  bool robust = false;
  driver.on_device = [&](const VkDeviceCreateInfo& info) {
    robust = info.pEnabledFeatures != nullptr && info.pEnabledFeatures->robustBufferAccess != VK_FALSE;
    return VK_SUCCESS;
  };
  Gpu gpu;
  EXPECT_TRUE(robust);
  EXPECT_THAT(driver.code_of(gpu.module(clamped)), ElementsAre(guarded(clamped, kClamp)));
  Options by_driver;
  by_driver.bounds[MemoryClass::Storage] = Policy::Driver;
  EXPECT_THAT(driver.code_of(gpu.module(left)), ElementsAre(guarded(left, by_driver)));
  EXPECT_THAT(driver.code_of(gpu.module(other)), ElementsAre(guarded(other)));
}

using Fixes = TestDriverTest;

TEST_F(Fixes, GetTheirFeatureOrSayWhyTheyWereSkipped) {
  set("fixes", "discard_to_demote");
  const Words module = shader("if (index == 1) discard;", "", "frag");
  for (const bool available : {true, false}) {
    driver.on_device = [&](const VkDeviceCreateInfo& info) {
      constexpr auto kDemote = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES;
      return available || layer::find_struct<void>(info.pNext, kDemote) == nullptr ? VK_SUCCESS
                                                                                   : VK_ERROR_FEATURE_NOT_PRESENT;
    };
    Gpu gpu;
    EXPECT_EQ(driver.code_of(gpu.module(module))[0] != module, available);
    EXPECT_EQ(occurrences(log(), "fix discard_to_demote was skipped"), available ? 0 : 1);
  }
  EXPECT_THAT(log(), testing::ContainsRegex("was skipped: .*shaderDemoteToHelperInvocation"));
}

}  // namespace
}  // namespace spvguard::test
