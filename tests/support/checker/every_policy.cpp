// Lists the combinations of options, and tries each.
#include "tests/support/checker/every_policy.h"

#include <spvguard/fixes.h>

#include <set>
#include <tuple>

#include "tests/support/checker/checker.h"
#include "tests/support/rewriting.h"
#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

enum Variant : uint8_t {
  kReport = 1,
  kRobustness = 2,
  kCounts = 4,
  kLavapipe = 8,
  kFixes = 16,
  kDevice = 32,
  kConstants = 64,
  kSanitizer = 128
};

Options options_for(const Words& input, Policy policy, unsigned variant) {
  Options options{.bounds = Policies(policy)};
  if (variant & kReport) options.allocate_slots = [](uint32_t) { return 0x700001000; };
  if (variant & kRobustness) options.left_to_driver = {.uniform_tails = true, .images = true, .texel_buffers = true};
  options.array_length_ignores_non_uniform = options.descriptor_indexing = (variant & kLavapipe) != 0;
  options.unrolls_at_first_branch = (variant & kLavapipe) != 0;
  if (variant & kFixes) {
    for (const Fix& fix : all_fixes()) options.fixes.emplace_back(fix.name);
  }
  if (variant & kDevice) {
    options.max_mesh_grid.emplace();
    // With no other variant, the checks stay in the shader, as they do for a class that is set by name.
    const bool guards = variant != kDevice;
    options.device_guards = {.storage = guards, .storage_rounding = 4, .uniform = guards, .harmless_overreads = true};
  }
  if (variant & kCounts) {
    options.address_table = [] { return 0x700000000; };
    options = with_bound_state(input, options);
    options.loops_share_a_limit = (variant & kLavapipe) != 0;
    options.null_descriptors = (variant & kRobustness) != 0;
  }
  if (variant & kConstants) {
    options.specialization.emplace();
    options.descriptor_counts_as_constants = true;
  }
  if (variant & kSanitizer) {
    options.sanitizer = whole_sanitizer();
    options.loop_limit_per_invocation = true;
  }
  if (variant & kCounts) {
    for (const auto [set, binding] : rewrite(input, options).missing_counts) {
      options.descriptor_counts.push_back({set, binding, 1000, binding % 2 == 1});
    }
  }
  return options;
}

std::string label(Policy policy, unsigned variant) {
  std::string text(name(policy));
  for (size_t bit = 0; bit < kVariantNames.size(); ++bit) {
    if (variant >> bit & 1) text += " " + std::string(kVariantNames[bit]);
  }
  return text;
}

}  // namespace

PolicyRun check_every_policy(const Words& input, const std::vector<unsigned>& variants) {
  const bool is_valid = validation_error(input).empty();
  PolicyRun run;
  // Most variants change nothing in most modules, so each output is judged once.
  std::set<std::tuple<Words, std::string, uint32_t>> seen;
  for (const unsigned variant : variants) {
    for (const Policy policy : {Policy::Zero, Policy::Clamp, Policy::Driver, Policy::Off}) {
      const Options options = options_for(input, policy, variant);
      const Rewritten result = rewrite(input, options);
      ++run.rewrites;
      if (result.ok() && !result.changed()) continue;
      if (!seen.emplace(result.words, result.error, result.summary.features.bits()).second) continue;
      ++run.distinct_outputs;
      const std::string error = is_valid || !result.ok()
                                    ? rewrite_error(input, options, result)
                                    : describe(find_losses(input, result.words, options, result.summary.features));
      if (!error.empty()) run.errors.push_back({label(policy, variant), error, result.words});
    }
  }
  return run;
}

}  // namespace spvguard::test
