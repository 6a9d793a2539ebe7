// Times kernels that reach their data by device address, in a program with many buffers. The environment chooses the
// layers. Each line of output is "seconds TIME NAME", and a kernel whose result is wrong has the time "nan".
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <utility>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/spirv.h"

namespace spvguard::bench {
namespace {

constexpr uint32_t kInvocations = 1 << 16, kSteps = 16, kSmallBytes = 256;

// Each kernel adds up kSteps words that are all 1. A small buffer holds the address of another, and then such words.
constexpr const char* kPrologue = R"(#version 460
  #extension GL_EXT_buffer_reference : require
  layout(local_size_x = 64) in;
  layout(buffer_reference) buffer Small;
  layout(buffer_reference, buffer_reference_align = 8) buffer Small { Small next; uint words[]; };
  layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
  struct Choice { Small buffer_; };
  layout(buffer_reference, buffer_reference_align = 8) buffer Choices { Choice of[]; };
  layout(push_constant) uniform Push { Words ones, sums; Choices choices; uint steps; };
  void main() {
    uint i = gl_GlobalInvocationID.x, sum = 0;
)";
constexpr std::pair<const char*, const char*> kKernels[] = {
    {"one buffer for all", "for (uint k = 0; k < steps; ++k) sum += ones.words[i + k];"},
    {"a buffer for each invocation",
     "Small own = choices.of[i].buffer_; for (uint k = 0; k < steps; ++k) sum += own.words[k];"},
    {"a buffer for each read",
     "Small at = choices.of[i].buffer_; for (uint k = 0; k < steps; ++k, at = at.next) sum += at.words[k];"}};

void must(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call gave " + std::to_string(result));
}

double fastest_of(int rounds, const auto& work) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

// Its objects last until the program ends.
class Program {
 public:
  explicit Program(uint32_t small_buffers) {
    create_device();
    allocate(size_t{small_buffers} * kSmallBytes + 8 * sizeof(Word) * kInvocations);
    std::vector<Buffer> small(small_buffers);
    for (Buffer& buffer : small) buffer = add_buffer(kSmallBytes);
    std::mt19937 random(small_buffers);
    const auto link = [&](Word* place) { std::memcpy(place, &small[random() % small.size()].address, 8); };
    for (const Buffer& buffer : small) link(buffer.words);
    const Buffer choices = add_buffer(kInvocations * sizeof(VkDeviceAddress));
    for (size_t at = 0; at < kInvocations; ++at) link(choices.words + 2 * at);
    sums_ = add_buffer(kInvocations * sizeof(Word));
    push_ = {add_buffer(2 * sizeof(Word) * kInvocations).address, sums_.address, choices.address, kSteps};
  }

  double time_kernel(const std::string& body, int rounds) {
    const VkCommandBuffer commands = record(body);
    std::fill_n(sums_.words, kInvocations, 0);
    submit(commands);
    if (std::count(sums_.words, sums_.words + kInvocations, kSteps) != kInvocations) return NAN;
    return fastest_of(rounds, [&] { submit(commands); });
  }

  double time_submission_after_a_new_buffer() {
    return fastest_of(20, [&] {
      add_buffer(kSmallBytes);
      submit({});
    });
  }

 private:
  struct Buffer {
    VkDeviceAddress address;
    Word* words;
  };

  void create_device() {
    VkInstance instance{};
    must(runner::create_instance({VkApplicationInfo{.apiVersion = VK_API_VERSION_1_3}}, instance));
    physical_ = runner::choose_device(instance);
    const VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                    .bufferDeviceAddress = VK_TRUE};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
    must(vkCreateDevice(physical_, &info, nullptr, &device_));
    vkGetDeviceQueue(device_, 0, 0, &queue_);
  }

  void allocate(size_t bytes) {
    VkPhysicalDeviceMemoryProperties types{};
    vkGetPhysicalDeviceMemoryProperties(physical_, &types);
    uint32_t type = 0;
    while ((types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) ++type;
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, bytes, type};
    must(vkAllocateMemory(device_, &info, nullptr, &memory_));
    void* mapped = nullptr;
    must(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
    words_ = static_cast<Word*>(mapped);
    std::fill_n(words_, bytes / sizeof(Word), 1);
  }

  Buffer add_buffer(size_t bytes) {
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes,
                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO};
    must(vkCreateBuffer(device_, &info, nullptr, &query.buffer));
    const size_t offset = std::exchange(used_, used_ + bytes);
    must(vkBindBufferMemory(device_, query.buffer, memory_, offset));
    return {vkGetBufferDeviceAddress(device_, &query), &words_[offset / sizeof(Word)]};
  }

  VkCommandBuffer record(const std::string& body) {
    const Words code = test::compile_glsl(kPrologue + body + "sums.words[i] = sum; }", "comp", "vulkan1.2");
    const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          code.size() * sizeof(Word), code.data()};
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push_};
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &range};
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
    info.stage = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, {}, "main"};
    must(vkCreateShaderModule(device_, &module, nullptr, &info.stage.module));
    must(vkCreatePipelineLayout(device_, &layout, nullptr, &info.layout));
    VkPipeline pipeline{};
    must(vkCreateComputePipelines(device_, {}, 1, &info, nullptr, &pipeline));

    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandBufferCount = 1};
    must(vkCreateCommandPool(device_, &pool, nullptr, &allocation.commandPool));
    VkCommandBuffer commands{};
    must(vkAllocateCommandBuffers(device_, &allocation, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    must(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdPushConstants(commands, info.layout, range.stageFlags, 0, range.size, push_.data());
    vkCmdDispatch(commands, kInvocations / 64, 1, 1);
    must(vkEndCommandBuffer(commands));
    return commands;
  }

  void submit(VkCommandBuffer commands) const {
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = commands != VK_NULL_HANDLE ? 1U : 0U,
                            .pCommandBuffers = &commands};
    must(vkQueueSubmit(queue_, 1, &info, {}));
    must(vkQueueWaitIdle(queue_));
  }

  VkPhysicalDevice physical_{};
  VkDevice device_{};
  VkQueue queue_{};
  VkDeviceMemory memory_{};
  Word* words_ = nullptr;
  size_t used_ = 0;
  Buffer sums_{};
  std::array<uint64_t, 4> push_{};
};

void run(uint32_t buffers, int rounds) {
  Program program(buffers);
  for (const auto& [name, body] : kKernels) std::printf("seconds %g %s\n", program.time_kernel(body, rounds), name);
  std::printf("submission %g\n", program.time_submission_after_a_new_buffer());
}

}  // namespace
}  // namespace spvguard::bench

int main(int argc, char** argv) {
  return spvguard::bench::reporting_errors([&] {
    if (argc != 3 || std::stoi(argv[1]) < 1) throw std::runtime_error("usage: bench_addresses BUFFERS ROUNDS");
    spvguard::bench::run(static_cast<uint32_t>(std::stoi(argv[1])), std::stoi(argv[2]));
  });
}
