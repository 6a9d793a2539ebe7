// Times kernels that reach their data by device address or through bindless descriptors, in a program with many
// buffers, and the recording of draws. The environment chooses the layers. Each line of output is "seconds TIME NAME",
// and a kernel whose result is wrong has the time "nan".
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <utility>

#include "tests/benchmarks/timing.h"
#include "tests/layer/engine.h"
#include "tests/support/spirv.h"

namespace spvguard::bench {
namespace {

using namespace test;

constexpr uint32_t kInvocations = 1 << 16, kSteps = 16, kSmallBytes = 256, kDraws = 100'000;
constexpr auto kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

// Each kernel adds up kSteps words that are all 1. A small buffer holds the address and the number of another, and then
// such words.
constexpr const char* kPrologue = R"(#version 460
  #extension GL_EXT_buffer_reference : require
  #extension GL_EXT_nonuniform_qualifier : require
  layout(local_size_x = 64) in;
  layout(buffer_reference) buffer Small;
  layout(buffer_reference, buffer_reference_align = 8) buffer Small { Small next; uint number, words[]; };
  layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
  struct Choice { Small buffer_; uint number; };
  layout(buffer_reference, buffer_reference_align = 8) buffer Choices { Choice of[]; };
  layout(push_constant) uniform Push { Words ones, sums; Choices choices; uint steps; };
  layout(binding = 0) buffer Bound { uvec2 next; uint number, words[]; } bound[];
  void main() {
    uint i = gl_GlobalInvocationID.x, sum = 0;
)";
constexpr std::pair<const char*, const char*> kAddressKernels[] = {
    {"one address for all", "for (uint k = 0; k < steps; ++k) sum += ones.words[i + k];"},
    {"an address for each invocation",
     "Small own = choices.of[i].buffer_; for (uint k = 0; k < steps; ++k) sum += own.words[k];"},
    {"an address for each read",
     "Small at = choices.of[i].buffer_; for (uint k = 0; k < steps; ++k, at = at.next) sum += at.words[k];"}};
constexpr std::pair<const char*, const char*> kDescriptorKernels[] = {
    {"one descriptor for all", "for (uint k = 0; k < steps; ++k) sum += bound[steps & 7].words[(i & 31) + k];"},
    {"a descriptor for each invocation",
     "uint own = choices.of[i].number; for (uint k = 0; k < steps; ++k) sum += bound[nonuniformEXT(own)].words[k];"},
    {"a descriptor for each read",
     "uint at = choices.of[i].number; for (uint k = 0; k < steps; ++k, at = bound[nonuniformEXT(at)].number) sum += "
     "bound[nonuniformEXT(at)].words[k];"}};

double fastest_of(int rounds, const auto& work) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

void print(double seconds, const char* name) {
  std::printf("seconds %g %s\n", seconds, name);
  std::fflush(stdout);
}

class Kernels {
 public:
  Kernels(Engine& engine, uint32_t small_buffers)
      : engine_(engine),
        all_(engine.buffer(Words(size_t{small_buffers} * kSmallBytes / sizeof(Word) + 8 * size_t{kInvocations}, 1))) {
    const VkDescriptorSetLayout set_layout =
        engine.layout_with({{0, kStorage, 100'000, VK_SHADER_STAGE_COMPUTE_BIT}},
                           VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT |
                               VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT);
    layout_ = engine.layout_of({set_layout}, {{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push_}});
    set_ = engine.allocate(set_layout, small_buffers);
    std::vector<Buffer> small(small_buffers);
    for (uint32_t number = 0; number < small_buffers; ++number) {
      small[number] = add_buffer(kSmallBytes);
      engine.write(set_, 0, number, kStorage, {small[number].handle, 0, VK_WHOLE_SIZE});
    }
    std::mt19937 random(small_buffers);
    const auto link = [&](Word* place, Word number) {
      place[2] = number;
      std::memcpy(place, &small[number].address, sizeof(VkDeviceAddress));
    };
    // One cycle through them all, since a link to itself would spare a search.
    Words order(small_buffers);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (size_t at = 0; at < order.size(); ++at) link(small[order[at]].words, order[(at + 1) % order.size()]);
    const Buffer choices = add_buffer(4 * sizeof(Word) * kInvocations);
    for (size_t at = 0; at < kInvocations; ++at) link(choices.words + 4 * at, order[random() % order.size()]);
    sums_ = add_buffer(kInvocations * sizeof(Word));
    push_ = {add_buffer(2 * sizeof(Word) * kInvocations).address, sums_.address, choices.address, kSteps};
    engine.destroy(all_.handle);  // It would make all the others count as one.
  }

  double time(const std::string& body, int rounds) {
    const VkPipeline pipeline =
        engine_.pipeline(compile_glsl(kPrologue + body + "sums.words[i] = sum; }", "comp", "vulkan1.2"), layout_);
    // A GPU runs one dispatch in less time than a submission takes.
    VkPhysicalDeviceProperties properties{};
    vkGetPhysicalDeviceProperties(engine_.physical, &properties);
    const uint32_t repeats = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : 256;
    const VkCommandBuffer commands = engine_.record([&](VkCommandBuffer buffer) {
      vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
      vkCmdPushConstants(buffer, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push_, push_.data());
      vkCmdDispatch(buffer, kInvocations / 64, repeats, 1);
    });
    std::fill_n(sums_.words, kInvocations, 0);
    engine_.submit(commands);
    if (std::count(sums_.words, sums_.words + kInvocations, kSteps) != kInvocations) return NAN;
    return fastest_of(rounds, [&] { engine_.submit(commands); });
  }

  double time_submission_after_a_new_buffer() {
    const VkCommandBuffer empty = engine_.record([](VkCommandBuffer) {});
    return fastest_of(20, [&] {
      add_buffer(kSmallBytes);
      engine_.submit(empty);
    });
  }

 private:
  struct Buffer {
    VkBuffer handle;
    VkDeviceAddress address;
    Word* words;
  };

  Buffer add_buffer(size_t bytes) {
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes,
                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const auto handle = engine_.make<VkBuffer>(vkCreateBuffer, info, vkDestroyBuffer);
    const size_t offset = std::exchange(used_, used_ + bytes);
    check_result(vkBindBufferMemory(engine_.device, handle, all_.memory, offset), "binding a buffer");
    return {handle, engine_.address_of({handle}), &all_.words[offset / sizeof(Word)]};
  }

  Engine& engine_;
  const EngineBuffer all_;
  VkPipelineLayout layout_{};
  VkDescriptorSet set_{};
  size_t used_ = 0;
  Buffer sums_{};
  std::array<uint64_t, 4> push_{};
};

void time_kernels(Engine& engine, uint32_t buffers, int rounds) {
  Kernels kernels(engine, buffers);
  for (const auto& [name, body] : kAddressKernels) print(kernels.time(body, rounds), name);
  for (const auto& [name, body] : kDescriptorKernels) print(kernels.time(body, rounds), name);
  print(kernels.time_submission_after_a_new_buffer(), "submission");
}

// The time is from vkBeginCommandBuffer to vkEndCommandBuffer, in a buffer that was reset.
void time_recording(Engine& engine, int rounds) {
  constexpr auto kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;
  const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
  const VkPipelineLayout layout = engine.layout_of({set_layout}, {{VK_SHADER_STAGE_VERTEX_BIT, 0, 64}});
  const VkPipeline pipeline =
      engine.graphics_pipeline(compile_glsl("#version 460\nlayout(binding = 0) readonly buffer Mesh { vec4 "
                                            "positions[]; }; layout(push_constant) uniform Push { mat4 model; };"
                                            "void main() { gl_Position = model * positions[gl_VertexIndex]; }",
                                            "vert"),
                               compile_glsl("#version 460\nvoid main() {}", "frag"), layout);
  std::vector<VkDescriptorSet> sets(64);
  for (VkDescriptorSet& set : sets)
    engine.write(set = engine.allocate(set_layout), 0, 0, kStorage, engine.buffer(Words(12)).whole());

  const char* const names[] = {"draws alone", "each with push constants", "each with push constants and a set"};
  for (int extras = 0; extras < 3; ++extras) {
    const auto draws = [&](VkCommandBuffer commands) {
      const float model[16]{};
      engine.begin_render_pass(commands);
      vkCmdBindPipeline(commands, kGraphics, pipeline);
      for (uint32_t draw = 0; draw < kDraws; ++draw) {
        if (extras > 1 || draw == 0)
          vkCmdBindDescriptorSets(commands, kGraphics, layout, 0, 1, &sets[draw % sets.size()], 0, nullptr);
        if (extras > 0 || draw == 0)
          vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof model, model);
        vkCmdDraw(commands, 3, 1, 0, 0);
      }
      vkCmdEndRenderPass(commands);
    };
    const VkCommandBuffer commands = engine.record(draws);
    double least = INFINITY;
    for (int round = 0; round < rounds; ++round) {
      vkResetCommandBuffer(commands, 0);
      least = std::min(least, fastest_of(1, [&] { record_again(commands, draws); }));
    }
    print(least, names[extras]);
  }
}

}  // namespace
}  // namespace spvguard::bench

int main(int argc, char** argv) {
  using namespace spvguard;
  return bench::reporting_errors([&] {
    if (argc != 3) throw std::runtime_error("usage: bench_memory BUFFERS|draws ROUNDS");
    const test::EngineFeatures features({.layer = false, .validate = false});
    test::Engine engine(features.options);
    // The loader's own entry points would add their time to both sides of each ratio.
    volkLoadDevice(engine.device);
    const std::string what = argv[1];
    what == "draws" ? bench::time_recording(engine, std::stoi(argv[2]))
                    : bench::time_kernels(engine, std::max(std::stoi(what), 8), std::stoi(argv[2]));
  });
}
