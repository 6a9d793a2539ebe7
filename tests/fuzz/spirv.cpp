// The SPIR-V reader, with every pass, reflection and identity behind it.
#include "tests/fuzz/spirv.h"

#include <spvguard/fixes.h>
#include <spvguard/identity.h>
#include <spvguard/reflect.h>
#include <spvguard/rewrite.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/fuzz/fuzzer.h"

namespace spvguard::fuzz {
namespace {

constexpr auto kCounts = std::to_array<uint32_t>({1, 2, 5, 1U << 20, 1U << 31, UINT32_MAX});
constexpr uint32_t kSpecIds = 12;

Options choose_options(Dice& dice) {
  Options options;
  options.bounds = Policies(dice.one_in(3) ? Policy::Clamp : Policy::Zero);
  for (size_t memory = 0; memory < kMemoryClassNames.size(); ++memory) {
    if (dice.one_in(5)) options.bounds[static_cast<MemoryClass>(memory)] = Policy(dice.below(kPolicyNames.size()));
  }
  options.left_to_driver = {dice.one_in(4), dice.one_in(4), dice.one_in(4)};
  options.atomics = !dice.one_in(8);
  const size_t odds_of_a_fix = 1 << dice.below(5);
  for (const Fix& fix : all_fixes()) {
    if (dice.one_in(odds_of_a_fix)) options.fixes.emplace_back(fix.name);
  }
  options.loop_limit = dice.pick(kCounts);
  for (size_t feature = 0; feature < kFeatureNames.size(); ++feature) {
    if (dice.one_in(6)) options.features.remove(static_cast<Feature>(feature));
  }
  options.descriptor_indexing = dice.one_in(2);
  options.array_length_ignores_non_uniform = dice.one_in(2);
  options.verify_proofs = dice.one_in(3);
  if (dice.one_in(2)) {
    options.allocate_slots = [full = dice.one_in(8)](uint32_t) {
      return full ? std::nullopt : std::optional<uint64_t>(0x1'0000'1000);
    };
  }
  options.left_to_driver.storage_ends = dice.one_in(4);
  options.device_guards = {dice.one_in(2), dice.one_in(2) ? 1U : 4U, dice.one_in(2), dice.one_in(2)};
  options.descriptor_counts_as_constants = dice.one_in(3);
  if (dice.one_in(2)) {
    std::vector<SpecializationValue>& values = options.specialization.emplace();
    for (uint32_t id = 0; id < kSpecIds; ++id) {
      if (dice.one_in(2)) values.push_back({id, dice.one_in(2) ? dice.below(70) : dice.pick(kCounts)});
    }
  }
  if (dice.one_in(2)) options.address_table = [] { return 0x2'0000'0000; };
  if (dice.one_in(2)) options.max_mesh_grid = {{dice.pick(kCounts), dice.pick(kCounts), 65535}, dice.pick(kCounts)};
  if (dice.one_in(2)) {
    options.sanitizer = {.races = dice.one_in(2),
                         .uninitialized = dice.one_in(2),
                         .nan = dice.one_in(2),
                         .arithmetic = dice.one_in(2),
                         .divergence = dice.one_in(2),
                         .heartbeat = dice.one_in(2) ? 0x3'0000'0000U : 0U,
                         .workgroups_beat = dice.one_in(2),
                         .workgroup_bytes = 64U << dice.below(11),
                         .ballot_stages = dice.one_in(4) ? 0 : UINT32_MAX,
                         .subgroup_arithmetic = dice.one_in(2)};
  }
  options.loop_limit_per_invocation = dice.one_in(2);
  return options;
}

Rewritten checked_rewrite(const Words& module, const Options& options) {
  Rewritten result = rewrite(module, options);
  require(result.ok() || (!result.changed() && result.sites.empty()), "a refusal comes with nothing else");
  require(options.allocate_slots || result.sites.empty(), "only reporting makes sites");
  for (const Site& site : result.sites) require(site.offset < module.size(), "a site lies in the input");
  size_t end = kHeaderWords;
  while (end < result.words.size() && result.words[end] >> 16 != 0) end += result.words[end] >> 16;
  require(!result.changed() || end == result.words.size(), "the output is made of whole instructions");
  require(result.summary.by_device <= result.summary.guarded, "what the device guards is among the guarded");
  require(std::ranges::is_sorted(result.specialization_ids), "specialization_ids is in order");
  require(options.descriptor_counts_as_constants || result.count_constants.empty(),
          "counts are constants only on request");
  describe(result.summary);
  return result;
}

void check_other_constants_do_not_matter(const Words& module, Options options, const Rewritten& result) {
  if (!options.specialization) return;
  std::erase_if(*options.specialization, [&](const SpecializationValue& value) {
    return !std::ranges::binary_search(result.specialization_ids, value.id);
  });
  require(rewrite(module, options).words == result.words, "the output depends only on specialization_ids");
}

void run(Words module) {
  const Word seed = module.size() > kOptionsWord ? std::exchange(module[kOptionsWord], 0) : 0;
  Dice dice(seed);
  Options options = seed ? choose_options(dice) : Options{};

  identify(module);
  default_layout(reflect(module, dice.one_in(4) ? ReflectionDetail::Bindings : ReflectionDetail::Full).entry_points);

  const Rewritten result = checked_rewrite(module, options);
  if (result.ok()) check_other_constants_do_not_matter(module, options, result);

  // The layer rewrites such a module again once a pipeline's layout gives the counts.
  for (const auto [set, binding] : result.missing_counts) {
    options.descriptor_counts.push_back({set, binding, dice.one_in(8) ? 0 : dice.pick(kCounts), dice.one_in(4)});
  }
  if (!options.descriptor_counts.empty()) checked_rewrite(module, options);
}

}  // namespace
}  // namespace spvguard::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  spvguard::Words module(size / sizeof(spvguard::Word));
  if (!module.empty()) std::memcpy(module.data(), data, module.size() * sizeof(spvguard::Word));
  spvguard::fuzz::run(std::move(module));
  return 0;
}
