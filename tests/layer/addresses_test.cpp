// Device addresses while buffers come and go, and the life of the tables that hold them.
#include <cstring>
#include <future>

#include "layer/findings/report.h"
#include "layer/findings/status.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

const GpuOptions kWithAddresses{.device_chain = &kAddressFeatures};

// One allocation whose words count up from 100, and the buffers that a test binds to it.
class Allocation {
 public:
  explicit Allocation(const Gpu& gpu) : device_(gpu.device) {
    VkPhysicalDeviceMemoryProperties types{};
    vkGetPhysicalDeviceMemoryProperties(gpu.physical, &types);
    uint32_t type = 0;
    while ((types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) ++type;
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, kWords * sizeof(Word), type};
    void* mapped = nullptr;
    if (vkAllocateMemory(device_, &info, nullptr, &memory_) != VK_SUCCESS ||
        vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
      throw std::runtime_error("cannot allocate memory");
    }
    words = static_cast<Word*>(mapped);
    for (Word at = 0; at < kWords; ++at) words[at] = 100 + at;
  }
  ~Allocation() {
    while (!buffers_.empty()) destroy_last();
    free();
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  VkDeviceAddress add_buffer(VkDeviceSize offset, VkDeviceSize size) {
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkBuffer& buffer = buffers_.emplace_back();
    EXPECT_EQ(vkCreateBuffer(device_, &info, nullptr, &buffer), VK_SUCCESS);
    EXPECT_EQ(vkBindBufferMemory(device_, buffer, memory_, offset), VK_SUCCESS);
    const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
    return vkGetBufferDeviceAddress(device_, &query);
  }
  void destroy_last() {
    vkDestroyBuffer(device_, buffers_.back(), nullptr);
    buffers_.pop_back();
  }
  void free() { vkFreeMemory(device_, std::exchange(memory_, {}), nullptr); }

  Word* words = nullptr;

 private:
  static constexpr Word kWords = 1024;
  VkDevice device_;
  VkDeviceMemory memory_{};
  std::vector<VkBuffer> buffers_;
};

Word read_through(Gpu& gpu, VkPipeline pipeline, VkDeviceAddress address, Word index) {
  return gpu.run(pipeline, {{index, static_cast<Word>(address), static_cast<Word>(address >> 32), 0, 5}})[kResult];
}

class DeviceAddresses : public LayerTest {
 protected:
  DeviceAddresses() { set("report", folder / "report"); }

  std::vector<FindingKind> kinds() const {
    std::vector<FindingKind> found;
    for (const Finding& finding : read_report(folder / "report").findings) found.push_back(finding.site.kind);
    return found;
  }
};

TEST_F(DeviceAddresses, MayNotRunIntoANeighbourInTheSameMemory) {
  for (const bool checked : {false, true}) {
    set("checks", checked ? "auto" : "none");
    Gpu gpu(kWithAddresses);
    Allocation memory(gpu);
    const VkDeviceAddress first = memory.add_buffer(0, 256), second = memory.add_buffer(256, 256);
    const VkPipeline pipeline = gpu.pipeline(follows_an_address());
    EXPECT_EQ(read_through(gpu, pipeline, first, 63), 163U);
    EXPECT_EQ(read_through(gpu, pipeline, second, 0), 164U);
    EXPECT_THAT(kinds(), IsEmpty());
    EXPECT_EQ(read_through(gpu, pipeline, first, 64), checked ? 0U : 164U);
    EXPECT_EQ(read_through(gpu, pipeline, second, ~0U), checked ? 0U : 163U);
  }
  EXPECT_THAT(kinds(), ElementsAre(FindingKind::AddressRange));
}

TEST_F(DeviceAddresses, MayStepBackFromAnEndWhereANeighbourBegins) {
  Gpu gpu(kWithAddresses);
  Allocation memory(gpu);
  const VkDeviceAddress first = memory.add_buffer(0, 256);
  memory.add_buffer(256, 256);
  const Words module = shader("result = (Cell(uvec2(values[0], values[1])) - int(index)).value;",
                              "#extension GL_EXT_buffer_reference2 : require\n"
                              "#extension GL_EXT_buffer_reference_uvec2 : require\n"
                              "layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint value; };",
                              "comp", "vulkan1.2");
  const VkPipeline pipeline = gpu.pipeline(module);
  EXPECT_EQ(read_through(gpu, pipeline, first + 256, 64), 100U);
  EXPECT_THAT(kinds(), IsEmpty());
  EXPECT_EQ(read_through(gpu, pipeline, first + 256, 65), 0U);
  EXPECT_EQ(read_through(gpu, pipeline, first + 260, 2), 0U);
  vkDeviceWaitIdle(gpu.device);
  ASSERT_THAT(kinds(), ElementsAre(FindingKind::AddressRange));
  const Finding finding = read_report(folder / "report").findings[0];
  EXPECT_EQ(std::tuple(finding.index_text(), finding.length, finding.hits), std::tuple("-260", 256, 2));
}

TEST_F(DeviceAddresses, ReachAsFarAsTheLargestOfTheirAliases) {
  Gpu gpu(kWithAddresses);
  Allocation memory(gpu);
  const VkDeviceAddress small = memory.add_buffer(256, 16);
  memory.add_buffer(0, 1024);
  const VkPipeline pipeline = gpu.pipeline(follows_an_address());
  EXPECT_EQ(read_through(gpu, pipeline, small, 100), 264U);
  EXPECT_THAT(kinds(), IsEmpty());
  memory.destroy_last();
  EXPECT_EQ(read_through(gpu, pipeline, small, 100), 0U);
}

TEST_F(DeviceAddresses, EndWithTheirBufferOrItsMemory) {
  for (const bool frees_memory : {false, true}) {
    Gpu gpu(kWithAddresses);
    Allocation memory(gpu);
    const VkDeviceAddress address = memory.add_buffer(0, 256);
    const VkPipeline pipeline = gpu.pipeline(follows_an_address());
    EXPECT_EQ(read_through(gpu, pipeline, address, 1), 101U);
    frees_memory ? memory.free() : memory.destroy_last();
    EXPECT_EQ(read_through(gpu, pipeline, address, 1), 0U);
  }
  EXPECT_THAT(kinds(), ElementsAre(FindingKind::DestroyedBuffer, FindingKind::DestroyedBuffer));
}

TEST_F(DeviceAddresses, AreCheckedWithNoReportIfAskedByName) {
  set("report", "none");
  set("checks", "addresses");
  Gpu gpu(kWithAddresses);
  Allocation memory(gpu);
  const VkPipeline pipeline = gpu.pipeline(follows_an_address());
  // Every size of table up to 17 entries, with every entry looked up.
  std::vector<VkDeviceAddress> addresses;
  for (Word buffer = 0; buffer < 16; ++buffer) {
    addresses.push_back(memory.add_buffer(VkDeviceSize{256} * buffer, 16));
    for (Word at = 0; at <= buffer; ++at) ASSERT_EQ(read_through(gpu, pipeline, addresses[at], 3), 103 + 64 * at);
    ASSERT_EQ(read_through(gpu, pipeline, addresses.back(), 4), 0U);
  }
  EXPECT_EQ(log(), "");
}

TEST_F(DeviceAddresses, MayBeOfABufferThatIsCreatedWhileTheWorkWaitsForTheHost) {
  Gpu gpu(kWithAddresses);
  Allocation memory(gpu);
  const VkDeviceAddress link = memory.add_buffer(0, 8);
  const VkPipeline pipeline = gpu.pipeline(follows_an_address("Link(uvec2(values[0], values[1])).to.a[index]"));
  const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                           VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
  VkSemaphore semaphore{};
  ASSERT_EQ(vkCreateSemaphore(gpu.device, &info, nullptr, &semaphore), VK_SUCCESS);
  const uint64_t value = 1;
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &value};
  const VkSubmitInfo wait{VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &semaphore, &stage};
  ASSERT_EQ(vkQueueSubmit(gpu.queue, 1, &wait, {}), VK_SUCCESS);

  auto reading = std::async(std::launch::async, [&] { return read_through(gpu, pipeline, link, 0); });
  EXPECT_EQ(reading.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  const VkDeviceAddress late = memory.add_buffer(256, 16);
  std::memcpy(memory.words, &late, sizeof late);
  const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, semaphore, value};
  EXPECT_EQ(vkSignalSemaphore(gpu.device, &signal), VK_SUCCESS);
  EXPECT_EQ(reading.get(), 164U);
  EXPECT_THAT(kinds(), IsEmpty());
  vkDestroySemaphore(gpu.device, semaphore, nullptr);
}

// The test driver runs nothing, so a submission ends only when the test waits for the queue.
class AddressTables : public TestDriverTest {
 protected:
  AddressTables() { set("checks", "addresses"); }

  static void submit(const Gpu& gpu) {
    const VkCommandBuffer commands{};
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    ASSERT_EQ(vkQueueSubmit(gpu.queue, 1, &info, {}), VK_SUCCESS);
  }
};

TEST_F(AddressTables, StayAsTheyAreUntilTheirSubmissionsHaveEnded) {
  Gpu gpu(kWithAddresses);
  Allocation memory(gpu);
  const AddressRange* const* current = address_header_of(gpu.pipeline(follows_an_address()));
  ASSERT_NE(current, nullptr);
  const auto table_after_a_change = [&](VkDeviceSize size) {
    memory.add_buffer(0, size);
    submit(gpu);
    return *current;
  };
  std::vector<const AddressRange*> tables;
  for (VkDeviceSize size = 1; size <= 20; ++size) tables.push_back(table_after_a_change(size));
  for (size_t at = 0; at < tables.size(); ++at) EXPECT_EQ(tables[at][1].size, static_cast<int64_t>(at) + 1);
  submit(gpu);
  EXPECT_EQ(*current, tables.back());

  // Each table takes at least 256 bytes, so this many do not fit in the first MiB together.
  const auto allocations_after_many = [&](bool waits) {
    for (int round = 0; round < 5000; ++round) {
      if (waits) vkQueueWaitIdle(gpu.queue);
      table_after_a_change(16);
      memory.destroy_last();
    }
    return driver.memory.size();
  };
  const size_t allocations = driver.memory.size();
  EXPECT_EQ(allocations_after_many(true), allocations);
  EXPECT_GT(allocations_after_many(false), allocations);
}

TEST_F(AddressTables, ThatCannotBeMadeLeaveTheRunNotFullyChecked) {
  set("report", "stderr");
  write_file(folder / "status", "");
  set_variable(kStatusFileVariable, folder / "status");
  driver.has_memory = false;
  Gpu gpu(kWithAddresses);
  gpu.pipeline(follows_an_address("Words(uvec2(values[0], values[1])).a[0]"));
  EXPECT_THAT(read_status(folder / "status").gaps, ElementsAre(HasSubstr("no memory for the table of buffers")));
}

TEST_F(AddressTables, AreSaidToBeUnusedWhileBoundsChecksAreOff) {
  set("bounds", "off");
  const Gpu gpu(kWithAddresses);
  EXPECT_THAT(log(), HasSubstr("device addresses are not checked while"));
}

TEST_F(AddressTables, NeedNoHookUnlessTheSettingAndTheApplicationBothCallForThem) {
  const auto create_buffer = [](const GpuOptions& options) {
    return Gpu(options).load<PFN_vkVoidFunction>("vkCreateBuffer");
  };
  const PFN_vkVoidFunction drivers = create_buffer(kNoLayer);
  EXPECT_NE(create_buffer(kWithAddresses), drivers);
  EXPECT_EQ(create_buffer({}), drivers);
  set("checks", "auto");
  EXPECT_EQ(create_buffer(kWithAddresses), drivers);
}

}  // namespace
}  // namespace spvguard::test
