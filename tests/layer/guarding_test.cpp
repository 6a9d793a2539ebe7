// The layer on the real driver: guarding, the log, dumps, and choosing or replacing shaders.
#include <algorithm>
#include <future>

#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

Word result_of(WordSpan module, const GpuOptions& options = {}) {
  Gpu gpu{options};
  return gpu.run(gpu.pipeline(module), {kBuffer})[kResult];
}

std::vector<std::string> files_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) names.push_back(entry.path().filename());
  return names;
}

using Guarding = LayerTest;

TEST_F(Guarding, ContainsAnOverrunInSilence) {
  const Words module = overrun();
  EXPECT_EQ(result_of(module, kNoLayer), kCanary);
  EXPECT_EQ(result_of(module), 0);
  set("bounds", "clamp");
  EXPECT_EQ(result_of(module), kLastValue);
  EXPECT_EQ(log(), "");
}

TEST_F(Guarding, WorksOnVulkan10) {
  GpuOptions options;
  options.application.apiVersion = VK_API_VERSION_1_0;
  EXPECT_EQ(result_of(overrun(), options), 0);
  EXPECT_EQ(log(), "");
}

TEST_F(Guarding, ReachesCodeChainedIntoAStage) {
  if (!Gpu{}.supports(VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME)) GTEST_SKIP() << "no pipeline libraries";
  const VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  const Words module = overrun();
  const VkShaderModuleCreateInfo code = module_info(module);
  for (const bool layer : {false, true}) {
    Gpu gpu{{.layer = layer,
             .device_chain = &libraries,
             .extensions = {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME}}};
    const VkPipeline pipeline = gpu.pipeline(gpu.compute_info(stage_info(VK_NULL_HANDLE, &code)));
    EXPECT_EQ(gpu.run(pipeline, {kBuffer})[kResult], layer ? 0 : kCanary);
  }
}

TEST_F(Guarding, KeepsTheSettingsOfEachInstanceApart) {
  Gpu zero;
  set("bounds", "clamp");
  Gpu clamp;
  const Words module = overrun();
  std::vector<std::future<void>> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      Gpu& shared = i % 2 == 0 ? zero : clamp;
      for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(shared.run(shared.pipeline(module), {kBuffer})[kResult], i % 2 == 0 ? 0 : kLastValue);
      }
      EXPECT_EQ(result_of(module), kLastValue);
    }));
  }
  for (auto& thread : threads) thread.get();
}

TEST_F(Guarding, LeavesAUniformTailToTheRobustnessThatTheApplicationEnabled) {
  const Words module = shader("result = tail[index].x;", "layout(binding = 1) uniform Block { uvec4 tail[2]; };");
  const Bindings bindings{kOneBuffer[0], {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL}};
  const auto read_past_tail = [&](const GpuOptions& options) {
    Gpu gpu{options};
    const VkPipeline pipeline = gpu.pipeline(module, gpu.pipeline_layout({gpu.set_layout(bindings)}));
    return gpu.run(pipeline, {kBuffer, Words(12, kCanary)}, bindings)[kResult];
  };
  const VkPhysicalDeviceFeatures robust{.robustBufferAccess = VK_TRUE};
  EXPECT_EQ(read_past_tail({}), 0);
  EXPECT_EQ(read_past_tail({.features = &robust}), kCanary);
  set("bounds_uniform", "zero");
  EXPECT_EQ(read_past_tail({.features = &robust}), 0);
  set("bounds_uniform", "driver");
  EXPECT_EQ(read_past_tail({}), kCanary);
}

using Log = LayerTest;

TEST_F(Log, SaysAtInfoThatItIsActiveAndWhatItDid) {
  set("log", "info");
  set("bounds", "clamp");
  const Words module = overrun();
  result_of(module);
  EXPECT_THAT(log(), testing::ContainsRegex("is active.*bounds.*clamp"));
  EXPECT_THAT(log(), testing::ContainsRegex("shader " + hash_of(module) + ".*1 guarded"));
  EXPECT_THAT(log(), HasSubstr("changed 1 of 1 shaders"));
}

TEST_F(Log, NamesAMisspeltValueOnceAndGoesOn) {
  set("bounds", "clmap");
  EXPECT_EQ(result_of(overrun()), 0);
  EXPECT_EQ(result_of(overrun()), 0);
  EXPECT_EQ(occurrences(log(), "clmap"), 1);
  EXPECT_THAT(log(), HasSubstr("clamp"));
}

using Dumps = LayerTest;

TEST_F(Dumps, HoldEveryInputAndEachOutputThatDiffers) {
  set("dump_dir", folder / "new/dumps");
  const Words changed = overrun(), unchanged = shader("result = 1;");
  Gpu gpu;
  gpu.module(changed);
  gpu.module(unchanged);
  EXPECT_THAT(files_in(folder / "new/dumps"),
              testing::UnorderedElementsAre(hash_of(changed) + ".in.spv", hash_of(changed) + ".out.spv",
                                            hash_of(unchanged) + ".in.spv"));
  EXPECT_EQ(as_words(read_file(folder / "new/dumps" / (hash_of(changed) + ".in.spv"))), changed);
  EXPECT_EQ(as_words(read_file(folder / "new/dumps" / (hash_of(changed) + ".out.spv"))), guarded(changed));
}

TEST_F(Dumps, ThatCannotBeWrittenCostOneWarningAndNoGuard) {
  write_file(folder / "file", "");
  set("dump_dir", folder / "file/dumps");
  EXPECT_EQ(result_of(overrun()), 0);
  EXPECT_EQ(occurrences(log(), "dump_dir: cannot write"), 1);
}

using Selection = LayerTest;

TEST_F(Selection, OnlyAndSkipLeaveTheOtherShadersAlone) {
  const Words first = overrun(), second = overrun();
  set("only", hash_of(first));
  EXPECT_EQ(result_of(first), 0);
  EXPECT_EQ(result_of(second), kCanary);
  set("only", "all");
  set("skip", hash_of(first));
  EXPECT_EQ(result_of(first), kCanary);
  EXPECT_EQ(result_of(second), 0);
}

class Replacement : public LayerTest {
 protected:
  Replacement() { set("replace_dir", folder.path()); }

  Word result_when_replaced_by(std::string_view bytes) {
    const Words module = overrun();
    write_file(folder / (hash_of(module) + ".spv"), bytes);
    return result_of(module);
  }
};

TEST_F(Replacement, StandsInAndIsGuardedToo) {
  EXPECT_EQ(result_when_replaced_by(as_bytes(shader("result = 42;"))), 42);
  EXPECT_EQ(result_when_replaced_by(as_bytes(shader("result = values[index] + 1;"))), 1);
  Words swapped = shader("result = 43;");
  for (Word& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(result_when_replaced_by(as_bytes(swapped)), 43);
  EXPECT_EQ(result_of(overrun()), 0);
  EXPECT_EQ(log(), "");
}

TEST_F(Replacement, ThatCannotBeUsedIsReportedAndTheOriginalIsGuarded) {
  const std::string whole{as_bytes(shader("result = 42;"))};
  const std::string other_stage{as_bytes(shader("", "", "vert"))};
  const std::string bad[] = {"", "#version 450\n", "void main() {}\n\n", whole.substr(0, whole.size() - 4),
                             other_stage};
  for (const std::string& bytes : bad) EXPECT_EQ(result_when_replaced_by(bytes), 0);
  EXPECT_EQ(occurrences(log(), "cannot use the replacement"), std::ssize(bad));
  EXPECT_THAT(log(), HasSubstr("lacks the compute entry point 'main'"));
}

TEST_F(Replacement, FolderThatIsMissingIsReported) {
  set("replace_dir", folder / "misspelt");
  EXPECT_EQ(result_of(overrun()), 0);
  EXPECT_THAT(log(), HasSubstr("misspelt is not a folder"));
}

using ApplicationSettings = LayerTest;

TEST_F(ApplicationSettings, HoldUnlessTheEnvironmentSaysOtherwise) {
  const Words module = overrun(), skipped = overrun();
  const char *clamp = "clamp", *off = "off";
  const uint64_t hashes[] = {1, hash_words(skipped)};
  const VkLayerSettingEXT settings[] = {
      {"VK_LAYER_SPVGUARD_rewrite", "bounds", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, static_cast<const void*>(&clamp)},
      {"VK_LAYER_SPVGUARD_rewrite", "skip", VK_LAYER_SETTING_TYPE_UINT64_EXT, 2, hashes},
      {"VK_LAYER_OTHER_layer", "bounds", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, static_cast<const void*>(&off)}};
  const VkLayerSettingsCreateInfoEXT second{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr, 2, settings + 1};
  const VkLayerSettingsCreateInfoEXT first{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, &second, 1, settings};
  const GpuOptions options{.validate = false, .instance_chain = &first};
  EXPECT_EQ(result_of(module, options), kLastValue);
  EXPECT_EQ(result_of(skipped, options), kCanary);
  set("bounds", "zero");
  EXPECT_EQ(result_of(module, options), 0);
  EXPECT_EQ(log(), "");
}

TEST(Library, ExportsOnlyItsEntryPoint) {
  EXPECT_EQ(run_shell("nm -D --defined-only --format=just-symbols " + quote(layer_library())).out,
            "vkNegotiateLoaderLayerInterfaceVersion\n");
}

TEST(Library, NeedsOnlyTheCLibrary) {
  std::istringstream needed{run_shell("objdump -p " + quote(layer_library()) + " | sed -n 's/^ *NEEDED *//p'").out};
  const std::vector<std::string> names{std::istream_iterator<std::string>{needed}, {}};
  EXPECT_THAT(names, testing::Contains("libc.so.6"));
  // A sanitized build needs its sanitizer.
  EXPECT_THAT(names, testing::Each(testing::ContainsRegex("^(libc|libm|ld-linux.*|lib(a|t|ub)san)\\.so")));
}

}  // namespace
}  // namespace spvguard::test
