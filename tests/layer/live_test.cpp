// `live=on` from the inside: each kind of object is rebuilt, and no client can harm the program.
#include <future>

#include "tests/layer/bound_state.h"
#include "tests/layer/live_client.h"

namespace spvguard::test {
namespace {

using testing::Contains;

Words divides() { return shader("result = canary / (index - 2);"); }

size_t threads_of_the_layer() {
  size_t count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    count += read_file(task.path() / "comm") == "spvguard\n" ? 1 : 0;
  return count;
}

template <typename Base>
class WithLive : public Base {
 protected:
  WithLive() {
    this->set_variable("HOME", this->folder / std::string(120, 'h'));
    this->set("live", "on");
  }

  LiveClient client() const { return LiveClient(std::getenv("HOME")); }
  Message change(const std::string& setting) const { return client().send({"set", setting}); }

  // Keeps the program going until the layer has answered.
  Message change(const std::string& setting, const std::function<void()>& frame) const {
    frame();
    auto reply = std::async(std::launch::async, [&] { return change(setting); });
    while (reply.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) frame();
    return reply.get();
  }
};

using Live = WithLive<LayerTest>;
using LiveOnTestDriver = WithLive<TestDriverTest>;

TEST_F(Live, RebuildsAPipelineWhoseModuleAndLayoutAreGone) {
  Gpu gpu;
  const Words code = divides();
  const VkShaderModuleCreateInfo module_create = module_info(code);
  const VkDescriptorSetLayout set_layout = gpu.set_layout(kOneBuffer);
  const VkPipelineLayoutCreateInfo layout_create{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                                 &set_layout};
  VkShaderModule module{};
  VkPipelineLayout layout{};
  vkCreateShaderModule(gpu.device, &module_create, nullptr, &module);
  vkCreatePipelineLayout(gpu.device, &layout_create, nullptr, &layout);
  const VkPipeline pipeline = gpu.pipeline(gpu.compute_info(stage_info(module), layout));
  vkDestroyShaderModule(gpu.device, module, nullptr);
  vkDestroyPipelineLayout(gpu.device, layout, nullptr);

  const auto result = [&] { return gpu.run(pipeline, {kBuffer})[kResult]; };
  const Word faulty = result();
  EXPECT_THAT(change("fixes=integer_division", result), ElementsAre(kDone));
  EXPECT_EQ(result(), kCanary);
  EXPECT_EQ(gpu.run(gpu.pipeline(divides()), {kBuffer})[kResult], kCanary) << "a new pipeline has the fix at once";
  change("fixes=none", result);
  EXPECT_EQ(result(), faulty);
  EXPECT_NE(faulty, kCanary);
}

TEST_F(Live, SaysThatACommandBufferWasRecordedOnce) {
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(compile_glsl("#version 460\nvoid main() {}", "comp"));
  const VkCommandBuffer once = gpu.record([&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, kCompute, pipeline);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_THAT(change("hide=all", [&] { gpu.submit(once); }),
              ElementsAre(kFailed, HasSubstr("recorded before the change")));
}

TEST_F(LiveOnTestDriver, HasAThreadOnlyWhileItIsOn) {
  {
    const Gpu gpu;
    client().send({"about"});
    EXPECT_EQ(threads_of_the_layer(), 1U);
    EXPECT_EQ(status(live_folder(std::getenv("HOME"))).permissions(), std::filesystem::perms::owner_all);
  }
  set("live", "off");
  const Gpu gpu;
  EXPECT_EQ(threads_of_the_layer(), 0U);
  EXPECT_TRUE(is_empty(live_folder(std::getenv("HOME"))));
}

TEST_F(LiveOnTestDriver, OutlastsClientsThatBabbleStallOrVanish) {
  Gpu gpu;
  const LiveClient stalled = client();
  send_all(stalled.connection(), "500:half");
  send_all(client().connection(), encode({kLiveProtocol, "list"}));
  for (const char* bytes : {"GET / HTTP/1.1\r\n", "99999999999999999999999:", "5000000:", "3:abc,", "-1:", "0:,"})
    EXPECT_THAT(client().send_bytes(bytes), Contains(kRefused)) << bytes;
  for (const Message& request :
       std::vector<Message>{{"dance"}, {"set", "="}, {"set", "hide"}, {"code"}, {"trial", "[["}})
    EXPECT_THAT(client().send(request), Contains(kRefused)) << request[0];
  EXPECT_THAT(client().send({"about"}), Contains(kDone));
}

TEST_F(LiveOnTestDriver, KeepsTheOldPipelineIfTheDriverRefusesTheNew) {
  set("bounds", "off");
  Gpu gpu;
  const Words code = divides();
  accept_only({code});
  gpu.pipeline(code);
  const size_t objects = driver.objects.size();
  EXPECT_THAT(change("fixes=integer_division"), ElementsAre(kFailed, HasSubstr(hash_of(code) + ": the driver gave")));
  EXPECT_EQ(driver.objects.size(), objects);
}

TEST_F(LiveOnTestDriver, RebuildsOnlyWhatAFixChanges) {
  Gpu gpu;
  gpu.pipeline(divides());
  gpu.pipeline(shader("result = 1;"));
  int compiled = 0;
  driver.on_pipeline = [&](VkPipelineCreateFlags) { ++compiled; };
  for (const char* setting : {"fixes=webgpu", "hide=all", "fixes=none", "fixes=integer_division"}) change(setting);
  EXPECT_EQ(compiled, 1);
}

TEST_F(LiveOnTestDriver, LinksARebuiltLibraryAndDoesNotFollowIgnoredPointers) {
  Gpu gpu;
  const Words vertex = shader("gl_Position = vec4(1);", "", "vert"),
              fragment = shader("result = canary / index;", "", "frag");
  const auto create = [&](VkGraphicsPipelineCreateInfo info) {
    info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
    info.pViewportState = reinterpret_cast<const VkPipelineViewportStateCreateInfo*>(uintptr_t{8});  // NOLINT
    info.pColorBlendState = reinterpret_cast<const VkPipelineColorBlendStateCreateInfo*>(vertex.data());
    VkPipeline made{};
    check_result(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &made), "creating");
    return made;
  };
  const auto library = [&](const Words& code, VkShaderStageFlagBits bit, VkGraphicsPipelineLibraryFlagsEXT part) {
    const VkShaderModuleCreateInfo chained = module_info(code);
    const VkPipelineShaderStageCreateInfo stage = stage_info(VK_NULL_HANDLE, &chained, bit);
    const VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                       nullptr, part};
    return create({.pNext = &parts, .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .stageCount = 1, .pStages = &stage});
  };
  const VkPipeline libraries[] = {
      library(vertex, VK_SHADER_STAGE_VERTEX_BIT, VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT),
      library(fragment, VK_SHADER_STAGE_FRAGMENT_BIT, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)};
  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 2, libraries};
  const VkPipeline whole = create({.pNext = &link});
  for (const VkPipeline each : libraries) vkDestroyPipeline(gpu.device, each, nullptr);

  EXPECT_THAT(change("fixes=integer_division"), Contains(kDone));
  EXPECT_THAT(driver.code.rbegin()->second, ElementsAre(vertex, guarded(fragment, {.fixes = {"integer_division"}})));
  vkDestroyPipeline(gpu.device, whole, nullptr);
  EXPECT_THAT(driver.code, IsEmpty());
}

TEST_F(LiveOnTestDriver, SaysThatAStructIsNewerThanItself) {
  Gpu gpu;
  const VkBaseInStructure newer{static_cast<VkStructureType>(1999999000)};
  VkComputePipelineCreateInfo info = gpu.compute_info(stage_info(gpu.module(divides())));
  info.pNext = &newer;
  gpu.pipeline(info);
  EXPECT_THAT(change("fixes=integer_division"), ElementsAre(kFailed, HasSubstr("of type 1999999000")));
}

}  // namespace
}  // namespace spvguard::test
