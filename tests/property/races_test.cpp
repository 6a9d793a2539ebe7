// The race detector against the model in races.h.
#include "tests/property/races.h"

#include <gtest/gtest.h>
#include <spvguard/places.h>
#include <spvguard/rewrite.h>

#include <cstring>
#include <spirv-tools/optimizer.hpp>

#include "cli/test/gpu/record.h"
#include "cli/vulkan/device_choice.h"
#include "tests/property/environment.h"
#include "tests/support/rewriting.h"
#include "tests/support/spirv.h"

namespace spvguard::property {
namespace {

constexpr uint64_t kSeeds = 16;

runner::Job race_job() {
  runner::Job job;
  job.target.vulkan = VK_API_VERSION_1_2;
  for (const Word binding : {0U, 1U}) {
    runner::Resource& buffer = job.resources.emplace_back(runner::ResourceKind::StorageBuffer, std::to_string(binding));
    buffer.binding = binding;
    buffer.size = (kRaceElements + 1) * sizeof(Word);
  }
  return job;
}

Words build(const RaceProgram& program) {
  Words module = test::compile_glsl(to_glsl(program), "comp", "vulkan1.2", "-g");
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
  Words optimized;
  const bool is_done =
      program.is_optimized && optimizer.RegisterPerformancePasses().Run(module.data(), module.size(), &optimized);
  return is_done ? optimized : module;
}

struct Detected {
  std::vector<Race> races;
  Word subgroup_size = 0;
};

Detected detect(const RaceProgram& program) {
  runner::Job job = race_job();
  std::vector<std::string> validation_errors;
  const runner::Instance instance(runner::api_version_of(job), validation_errors);
  // The runner gives buffers addresses only if the job uses one.
  job.push_constants = {{runner::Type::U64, {0}, "0"}};
  runner::Device device(runner::choose_device(instance.handle()), job);
  job.push_constants = {{runner::Type::U32, {kRaceRounds}}};

  runner::Buffer memory;
  std::vector<FindingSlot> slots;
  Options options{.bounds = Policies(Policy::Off)};
  options.sanitizer = {
      .races = true, .workgroup_bytes = 32768, .ballot_stages = UINT32_MAX, .subgroup_arithmetic = true};
  options.allocate_slots = [&](uint32_t count) {
    slots.resize(count);
    memory = device.make_buffer(count * sizeof(FindingSlot), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    return memory.address;
  };
  const test::Outcome rewritten = test::rewrite_checked(build(program), options);
  job.shaders.emplace_back().code = rewritten.output;
  const runner::Objects objects = runner::make_objects(device, job);
  device.barrier();
  runner::record_dispatch(device, job, runner::bind_objects(device, job, objects));
  device.barrier();
  device.submit_and_wait();

  Detected detected;
  std::memcpy(&detected.subgroup_size, objects[1].buffer.bytes, sizeof(Word));
  if (memory.bytes) std::memcpy(slots.data(), memory.bytes, slots.size() * sizeof(FindingSlot));
  for (const FindingSlot& slot : slots) {
    if (slot.hits == 0) continue;
    const SanitizerHit hit(slot);
    const std::vector<Place>& places = rewritten.places.all;
    detected.races.push_back(Race::between(places.at(hit.place).line, hit.values[0] >> 16,
                                           places.at(hit.other_place).line, hit.values[0] & 0xFFFF, hit.values[1] - 1));
  }
  return detected;
}

TEST(Races, DetectorAgreesWithModel) {
  const Seeds seeds(kSeeds);
  uint64_t count = 0, racy = 0, saved_by_subgroup_barriers = 0;
  for (; seeds.go_on_after(count) && !HasFailure(); ++count) {
    const RaceProgram program = make_race_program(seeds.first + count);
    SCOPED_TRACE("Seed " + std::to_string(seeds.first + count) + ":\n" + to_glsl(program));
    const Detected detected = detect(program);
    ASSERT_NE(detected.subgroup_size, 0U);
    const std::set<Race> races = races_in(program, detected.subgroup_size);
    EXPECT_EQ(detected.races.empty(), races.empty());
    for (const Race& race : detected.races) {
      EXPECT_TRUE(races.contains(race)) << "invocation " << race.first_invocation << " on line " << race.first_line
                                        << " does not race with " << race.second_invocation << " on line "
                                        << race.second_line << " for element " << race.element;
    }
    racy += !races.empty();
    saved_by_subgroup_barriers += races.empty() && !races_in(program, 1).empty();
  }
  std::cout << count << " seeds, " << racy << " racy, " << saved_by_subgroup_barriers
            << " race-free only through subgroup barriers\n";
  if (count < kSeeds) return;
  EXPECT_GT(racy * 4, count);
  EXPECT_LE(racy * 2, count + 1);
  EXPECT_GT(saved_by_subgroup_barriers, 0U);
}

}  // namespace
}  // namespace spvguard::property
