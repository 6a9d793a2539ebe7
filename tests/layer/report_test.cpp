// Findings: where they go, when they are read, and how long their slots last.
#include "layer/findings/report.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "layer/findings/recovery.h"
#include "layer/findings/status.h"
#include "layer/os/locked_file.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

using testing::SizeIs;

template <typename Base>
class WithReport : public Base {
 protected:
  WithReport() {
    this->set("report", this->folder / "report");
    write_file(this->folder / "status", "");
    this->set_variable(kStatusFileVariable, this->folder / "status");
  }

  std::vector<Finding> findings() const {
    const ReportContents contents = read_report(this->folder / "report");
    EXPECT_EQ(contents.error, "");
    return contents.findings;
  }

  uint64_t hits_of(WordSpan module) const {
    uint64_t hits = 0;
    for (const Finding& finding : findings()) hits += finding.shader == hash_words(module) ? finding.hits : 0;
    return hits;
  }

  // More hits of a known finding are written by the layer's thread.
  uint64_t hits_soon(WordSpan module, uint64_t wanted) const {
    for (int tries = 0; tries < 2000 && hits_of(module) != wanted; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return hits_of(module);
  }

  RunStatus status() const { return read_status(this->folder / "status"); }
};

using Findings = WithReport<LayerTest>;

TEST_F(Findings, AreToldOnceInEveryWayAndCountedEachTime) {
  const Words module = overrun();
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(module);
  Words in_bounds = kBuffer;
  in_bounds[0] = 1;
  EXPECT_EQ(gpu.run(pipeline, {in_bounds})[kResult], kLastValue);
  EXPECT_THAT(findings(), IsEmpty());

  testing::internal::CaptureStderr();
  EXPECT_EQ(gpu.run(pipeline, {kBuffer}, kOneBuffer, 3)[kResult], 0);
  const std::vector<Finding> first = findings();
  gpu.run(gpu.pipeline(module), {kBuffer}, kOneBuffer, 4);
  const std::string printed = testing::internal::GetCapturedStderr();

  ASSERT_THAT(first, SizeIs(1));
  EXPECT_EQ(std::tuple(first[0].shader, first[0].index, first[0].length, first[0].hits),
            std::tuple(hash_words(module), 2, 2, 3));
  const std::string text =
      describe(first[0]) + "\n    command:     vkCmdDispatch #0\n    " + describe_context(first[0]).back();
  EXPECT_EQ(printed, "spvguard: " + text + "\n");
  EXPECT_THAT(gpu.debug_messages(), ElementsAre(text));
  EXPECT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(hits_soon(module, 7), 7);
  EXPECT_THAT(status().reporting_devices, SizeIs(1));
  EXPECT_THAT(status().gaps, IsEmpty());
}

TEST_F(Findings, ComeFromVulkan10AndUnderClamp) {
  set("bounds", "clamp");
  const Words module = overrun();
  GpuOptions options;
  options.application.apiVersion = VK_API_VERSION_1_0;
  Gpu gpu{options};
  EXPECT_EQ(gpu.run(gpu.pipeline(module), {kBuffer})[kResult], kLastValue);
  EXPECT_EQ(hits_of(module), 1);
}

// A wrong scope in the atomics that count findings shows only under the validation layer.
TEST_F(Findings, ComeFromADeviceWithTheVulkanMemoryModel) {
  const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .vulkanMemoryModel = VK_TRUE};
  const Words module = overrun();
  Gpu gpu{{.device_chain = &v12}};
  gpu.run(gpu.pipeline(module), {kBuffer});
  EXPECT_EQ(hits_of(module), 1);
}

TEST_F(Findings, AddUpOverThreadsAndDevices) {
  const Words module = overrun();
  Gpu gpus[2];
  std::vector<std::future<void>> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.push_back(std::async(std::launch::async, [&, &gpu = gpus[i % 2]] {
      for (int round = 0; round < 5; ++round) gpu.run(gpu.pipeline(module), {kBuffer}, kOneBuffer, 10);
    }));
  }
  for (auto& thread : threads) thread.get();
  EXPECT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(hits_soon(module, 200), 4 * 5 * 10);
}

class Slots : public WithReport<TestDriverTest> {
 protected:
  // Nothing but the pipeline holds its slots, and the caller destroys it.
  static VkPipeline lone_pipeline(const Gpu& gpu, WordSpan words) {
    const VkShaderModuleCreateInfo code = module_info(words);
    VkShaderModule module = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateShaderModule(gpu.device, &code, nullptr, &module), VK_SUCCESS);
    const VkComputePipelineCreateInfo info = gpu.compute_info(stage_info(module));
    VkPipeline pipeline = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateComputePipelines(gpu.device, {}, 1, &info, nullptr, &pipeline), VK_SUCCESS);
    vkDestroyShaderModule(gpu.device, module, nullptr);
    return pipeline;
  }

  const Words module = overrun();
};

TEST_F(Slots, AreReadWhereverTheApplicationWaits) {
  Gpu gpu{{.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}}};
  const VkPresentInfoKHR present{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR};
  const std::function<VkResult()> waits[] = {[&] { return vkDeviceWaitIdle(gpu.device); },
                                             [&] { return vkQueueWaitIdle(gpu.queue); },
                                             [&] { return vkWaitForFences(gpu.device, 0, nullptr, VK_TRUE, 0); },
                                             [&] { return vkGetFenceStatus(gpu.device, {}); },
                                             [&] { return vkWaitSemaphores(gpu.device, nullptr, 0); },
                                             [&] { return vkGetSemaphoreCounterValue(gpu.device, {}, nullptr); },
                                             [&] { return vkQueuePresentKHR(gpu.queue, &present); }};
  for (const VkResult result : {VK_SUCCESS, VK_ERROR_DEVICE_LOST}) {
    driver.wait_result = result;
    for (const auto& wait : waits) {
      const Words fresh = overrun();
      const VkPipeline pipeline = gpu.pipeline(fresh);
      hit(pipeline);
      EXPECT_EQ(wait(), result);
      EXPECT_EQ(hits_of(fresh), 1);
      hit(pipeline);
      EXPECT_EQ(wait(), result);
      EXPECT_EQ(hits_soon(fresh, 2), 2);
    }
  }
}

// The wait would never return if it needed the file, or a lock that the thread holds while it waits for the file.
TEST_F(Slots, OfAKnownFindingCostAWaitNoFileWork) {
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(module);
  hit(pipeline);
  vkGetFenceStatus(gpu.device, {});
  {
    const LockedFile held(folder / "report", OpenMode::Replace);
    for (int frame = 0; frame < 30; ++frame) {
      hit(pipeline);
      vkGetFenceStatus(gpu.device, {});
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  EXPECT_EQ(hits_soon(module, 30), 30) << "the first hit went with the file's old contents";
}

// The slot says index 9. The record, once it is whole, says 4.
TEST_F(Slots, WaitForTheirRecordToBeWholeWhileTheirWorkRuns) {
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(module);
  auto* const own = reinterpret_cast<VkCommandBuffer>(gpu.queue);
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &own};
  vkQueueSubmit(gpu.queue, 1, &submit, {});

  const DriverMemory& block =
      std::ranges::max_element(driver.memory, {}, [](const auto& one) { return one.second.size(); })->second;
  auto* const directory = reinterpret_cast<FindingSlot**>(block.data());
  FindingSlot** const place = std::find(directory, directory + kTicketTable / 2, slot_of(pipeline));
  auto* const ring = std::bit_cast<FindingRing*>(reinterpret_cast<const StateHeader*>(block.data())->ring);
  std::array<Word, 16> words{static_cast<Word>(reinterpret_cast<uintptr_t>(place)), 0, 4, 0, 2, 1};
  words.back() = std::accumulate(words.begin(), words.end() - 1, Word{1},
                                 [](Word sum, Word word) { return sum * kChecksumFactor + word; });
  const auto write_word = [&](size_t at) {
    std::atomic_ref{reinterpret_cast<Word*>(ring->records.data())[at]} = words[at];
  };

  std::atomic_ref{ring->begun} = 1;
  for (const size_t at : {0, 4, 5, 15}) write_word(at);
  hit(pipeline);
  vkGetFenceStatus(gpu.device, {});
  EXPECT_THAT(findings(), IsEmpty());
  write_word(2);
  vkGetFenceStatus(gpu.device, {});
  EXPECT_EQ(findings().at(0).index, 4);
}

TEST_F(Slots, AreSaidToMissDescriptorsOnADeviceWithAnUnknownDraw) {
  driver.extra_function = "vkCmdDrawSomethingNew";
  const Gpu gpu;
  EXPECT_THAT(status().gaps, IsEmpty());
  EXPECT_NE(gpu.load<PFN_vkVoidFunction>("vkCmdDrawSomethingNew"), nullptr);
  EXPECT_THAT(status().gaps, ElementsAre(HasSubstr("does not follow vkCmdDrawSomethingNew")));
}

TEST_F(Slots, AreReadAndFreedWithTheDevice) {
  Gpu gpu;
  hit(lone_pipeline(gpu, module));
  gpu.destroy_device();
  EXPECT_EQ(hits_of(module), 1);
  EXPECT_THAT(gpu.debug_messages(), SizeIs(1));
  EXPECT_THAT(driver.memory, IsEmpty());
}

TEST_F(Slots, AreReadAtExitButNotByAForkedChild) {
  const auto program = [&] {
    const Gpu gpu;
    hit(lone_pipeline(gpu, module));
    if (fork() != 0) wait(nullptr);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), hash_of(module));
  EXPECT_EQ(hits_of(module), 1);
}

TEST_F(Slots, AreReadBeforeTheInstanceOfADeviceThatWasNeverDestroyed) {
  {
    Gpu gpu;
    hit(lone_pipeline(gpu, module));
    gpu.leak_device();
  }
  EXPECT_EQ(hits_of(module), 1);
}

TEST_F(Slots, AreMadeVisibleByABarrierThatEndsEachSubmission) {
  const Gpu gpu;
  auto* const own = reinterpret_cast<VkCommandBuffer>(gpu.queue);  // Any handle will do for this driver.
  const VkSubmitInfo submits[] = {
      {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &own},
      {VK_STRUCTURE_TYPE_SUBMIT_INFO}};
  const VkCommandBufferSubmitInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, own};
  const VkSubmitInfo2 submit2{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &one};
  const auto with_barrier =
      ElementsAre(own, testing::Truly([&](auto buffer) { return driver.with_host_barrier.contains(buffer); }));
  for (uint32_t index = 0; index < kTestQueues; ++index) {
    VkQueue queue = VK_NULL_HANDLE;
    vkGetDeviceQueue(gpu.device, 0, index, &queue);
    driver.submissions.clear();
    EXPECT_EQ(vkQueueSubmit(queue, 2, submits, {}), VK_SUCCESS);
    EXPECT_EQ(vkQueueSubmit2(queue, 1, &submit2, {}), VK_SUCCESS);
    EXPECT_THAT(driver.submissions, ElementsAre(with_barrier, IsEmpty(), with_barrier));
  }
}

TEST_F(Slots, CostNothingOnTheWayToAQueueWithReportOff) {
  const auto submit_function = [](const GpuOptions& options) {
    const Gpu gpu{options};
    return vkGetDeviceProcAddr(gpu.device, "vkQueueSubmit");
  };
  EXPECT_NE(submit_function({}), submit_function(kNoLayer));
  set("report", "none");
  EXPECT_EQ(submit_function({}), submit_function(kNoLayer));
}

TEST_F(Slots, AreSaidToMissClassesThatAreOff) {
  set("bounds_image", "off");
  const Gpu gpu;
  EXPECT_THAT(log(), testing::HasSubstr("not reported where bounds checks are off: image\n"));
}

using Coverage = Slots;

TEST_F(Coverage, IsOfWhatPipelinesUseAndIsPostedOnce) {
  const Words bindless = indexes_runtime_array();
  const Words by_address = shader("result = Far(uvec2(index, canary)).words[index];",
                                  "#extension GL_EXT_buffer_reference : require\n"
                                  "#extension GL_EXT_buffer_reference_uvec2 : require\n"
                                  "layout(buffer_reference) buffer Far { uint words[]; };",
                                  "comp", "vulkan1.2");
  Gpu gpu;
  gpu.module(by_address);
  const VkPipelineLayout layout = gpu.pipeline_layout(
      {gpu.set_layout({kOneBuffer[0], {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 4, VK_SHADER_STAGE_ALL}})});
  for (int i = 0; i < 3; ++i) gpu.pipeline(bindless, layout);
  ASSERT_THAT(status().shaders, SizeIs(1));
  EXPECT_EQ(occurrences(read_file(folder / "status"), hash_of(bindless)), 1);
  EXPECT_THAT(status().shaders[0].unprotected, IsEmpty()) << "the layout has the array's length";

  DEVICE_FUNCTION(gpu, vkDestroyShaderEXT)(gpu.device, gpu.shader_object(by_address), nullptr);
  const std::vector<ShaderCoverage> shaders = status().shaders;
  ASSERT_THAT(shaders, SizeIs(2));
  EXPECT_EQ(shaders[1].shader, hash_words(by_address));
  ASSERT_THAT(shaders[1].unprotected, SizeIs(1));
  EXPECT_EQ(shaders[1].unprotected[0].id, "unsized_device_address");
  EXPECT_EQ(shaders[1].unprotected[0].count, 1);
}

// This driver can neither import memory nor show how far a queue has come.
TEST_F(Slots, CountAsUnreadFromASubmissionUntilItsQueueIsIdle) {
  create_directories(folder / "recovery/shared");
  set_variable(kRecoveryFolderVariable, folder / "recovery");
  const auto is_unread = [&] { return recover_findings(folder / "recovery").has_unread_work; };
  Gpu gpu;
  gpu.pipeline(module);
  EXPECT_FALSE(is_unread());
  auto* const own = reinterpret_cast<VkCommandBuffer>(gpu.queue);
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &own};
  VkQueue other = VK_NULL_HANDLE;
  vkGetDeviceQueue(gpu.device, 0, 1, &other);
  vkQueueSubmit(other, 1, &submit, {});
  vkQueueWaitIdle(gpu.queue);
  EXPECT_TRUE(is_unread());
  vkQueueWaitIdle(other);
  EXPECT_FALSE(is_unread());
  EXPECT_THAT(status().gaps, IsEmpty());
}

TEST_F(Findings, LeaveNoUnreadWorkAfterEachFenceAndNoFileAfterTheDevice) {
  create_directories(folder / "recovery/shared");
  set_variable(kRecoveryFolderVariable, folder / "recovery");
  const Words module = overrun();
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(module);
  for (uint64_t round = 1; round <= 5; ++round) {
    gpu.run(pipeline, {kBuffer});
    EXPECT_FALSE(recover_findings(folder / "recovery").has_unread_work);
    EXPECT_EQ(hits_soon(module, round), round);
    vkDeviceWaitIdle(gpu.device);
    EXPECT_THAT(recover_findings(folder / "recovery").findings, IsEmpty());
  }
  gpu.destroy_device();
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator{folder / "recovery"}, {}), 1);
}

TEST_F(Slots, AreReadOnceMoreAndClearedBeforeAnotherShaderGetsThem) {
  const Gpu gpu;
  const VkPipeline first = lone_pipeline(gpu, module);
  const FindingSlot* slot = slot_of(first);
  hit(first);
  vkDestroyPipeline(gpu.device, first, nullptr);
  EXPECT_EQ(hits_of(module), 1);
  EXPECT_EQ(slot_of(lone_pipeline(gpu, overrun())), slot);
  vkDeviceWaitIdle(gpu.device);
  EXPECT_THAT(findings(), SizeIs(1));
}

TEST_F(Slots, LastAsLongAsAPipelineThatLinksTheirLibrary) {
  const Gpu gpu;
  const VkPipeline library = lone_pipeline(gpu, module);
  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1, &library};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &link};
  VkPipeline linked = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateGraphicsPipelines(gpu.device, {}, 1, &info, nullptr, &linked), VK_SUCCESS);
  vkDestroyPipeline(gpu.device, library, nullptr);
  hit(linked);
  vkDeviceWaitIdle(gpu.device);
  EXPECT_EQ(hits_of(module), 1);
}

TEST_F(Slots, NeverGoToAnotherShaderOnceTheirCodeIsInABinary) {
  const Gpu gpu;
  const VkShaderEXT object = gpu.shader_object(module);
  const FindingSlot* in_shader_binary = slot_of(object);
  gpu.binary_of(object);
  DEVICE_FUNCTION(gpu, vkDestroyShaderEXT)(gpu.device, object, nullptr);

  const Words second = overrun();
  const VkPipeline pipeline = lone_pipeline(gpu, second);
  EXPECT_NE(slot_of(pipeline), in_shader_binary);
  const VkPipelineBinaryCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                           .pipeline = pipeline};
  VkPipelineBinaryKHR binary = VK_NULL_HANDLE;
  VkPipelineBinaryHandlesInfoKHR handles{VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, nullptr, 1, &binary};
  ASSERT_EQ(DEVICE_FUNCTION(gpu, vkCreatePipelineBinariesKHR)(gpu.device, &info, nullptr, &handles), VK_SUCCESS);
  vkDestroyPipeline(gpu.device, pipeline, nullptr);

  lone_pipeline(gpu, overrun());
  hit(binary);
  vkDeviceWaitIdle(gpu.device);
  EXPECT_EQ(hits_of(second), 1);
}

TEST_F(Slots, ThatRunOutAreAGapAndGuardingGoesOn) {
  driver.has_memory = false;
  Gpu gpu;
  EXPECT_THAT(driver.code_of(gpu.pipeline(module)), ElementsAre(guarded(module)));
  EXPECT_THAT(log(), HasSubstr("no room for more finding slots"));
  EXPECT_THAT(status().gaps, ElementsAre(HasSubstr("`checks` are not made"), HasSubstr("finding slots")));
}

TEST_F(Slots, ThatTheDeviceCannotReachAreAGapAndGuardingGoesOn) {
  driver.has_addresses = false;
  Gpu gpu;
  EXPECT_THAT(driver.code_of(gpu.pipeline(module)), ElementsAre(guarded(module)));
  EXPECT_THAT(log(), HasSubstr("findings cannot be reported on test driver: bufferDeviceAddress"));
  EXPECT_TRUE(status().loaded);
  EXPECT_THAT(status().reporting_devices, IsEmpty());
  EXPECT_THAT(status().gaps, SizeIs(1));
}

TEST_F(Slots, GoOnlyToStagesThatCanWriteThem) {
  driver.has_stores = false;
  const Words vertex = shader("gl_Position = vec4(values[index]);", "", "vert");
  Gpu gpu;
  EXPECT_NE(slot_of(gpu.module(module)), nullptr);
  EXPECT_THAT(status().gaps, IsEmpty());
  EXPECT_THAT(driver.code_of(gpu.module(vertex)), ElementsAre(guarded(vertex)));
  EXPECT_THAT(status().gaps, ElementsAre(HasSubstr("vertexPipelineStoresAndAtomics")));
}

}  // namespace
}  // namespace spvguard::test
