// Runs the passes in order: atomic promotion, the fixes, and then the checks.
#include <spvguard/fixes.h>
#include <spvguard/rewrite.h>

#include <algorithm>

#include "core/passes/atomics/helper_loads.h"
#include "core/passes/atomics/promotion.h"
#include "core/passes/bounds/bounds.h"
#include "core/passes/bounds/mesh_outputs.h"
#include "core/passes/checks/addresses.h"
#include "core/passes/checks/descriptor_lookup.h"
#include "core/passes/checks/descriptors.h"
#include "core/passes/checks/sanitizer.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/subgroup_barriers.h"
#include "core/passes/highlight.h"
#include "core/passes/partial_unrolling.h"
#include "core/reflect/bindings.h"

namespace spvguard {
namespace {

void apply_fixes(PassContext& context) {
  for (const Fix& fix : all_fixes()) {
    if (std::ranges::find(context.options.fixes, fix.name) == context.options.fixes.end()) continue;
    context.result.summary.fixes.push_back({std::string(fix.name)});
    if (fix.apply != nullptr) fix.apply(context);
    if (fix.apply == nullptr) context.skip("it changes no code, and only the layer can apply it");
    context.module.repair_blocks();
  }
}

// Gives nothing if reporting is on and there was no room for the module's counters.
std::optional<Rewritten> run_passes(WordSpan input, const Options& options, bool reporting, Reflection* bindings) {
  Rewritten result;
  Module module(input);
  const Id first_new_id = module.id_bound();
  if (bindings) *bindings = reflect_bindings(module);
  HiddenState state(module, options);
  PassContext context{module, options, result, state, Reporter(module, options, state, reporting)};

  // The bounds checks come after promotion and the fixes, so that they cover the accesses and indices that those
  // produce.
  if (options.atomics) promote_atomics(context);
  apply_fixes(context);
  if (options.highlight) highlight(context);
  checks::SanitizerPasses sanitizer(context);
  sanitizer.before_guards();
  plan_address_checks(context);
  check_descriptors(context);
  check_bounds(context);
  guard_mesh_outputs(context);
  check_addresses(context);
  keep_plain_loads_for_helpers(context);
  sanitizer.after_guards();
  fixes::weaken_subgroup_barriers(context);

  define_descriptor_lookup(context);
  if (!context.reporter.finish(result)) return std::nullopt;
  result.lacks_command_constants = !state.finish();
  context.remarks.write_to(result.summary);
  if (module.changed() && options.unrolls_at_first_branch) forbid_partial_unrolling(module, first_new_id);
  if (module.changed()) result.words = module.write();
  return result;
}

Rewritten rewrite_module(WordSpan module, const Options& options, Reflection* bindings) {
  for (const std::string& fix : options.fixes) {
    if (std::ranges::find(all_fixes(), fix, &Fix::name) == all_fixes().end()) return {"there is no fix called " + fix};
  }
  try {
    if (auto result = run_passes(module, options, options.allocate_slots != nullptr, bindings))
      return std::move(*result);
    Rewritten unreported = run_passes(module, options, false, nullptr).value();
    unreported.out_of_slots = true;
    return unreported;
  } catch (const BadModule& fault) {
    return {fault.what()};
  }
}

}  // namespace

Rewritten rewrite(WordSpan module, const Options& options) { return rewrite_module(module, options, nullptr); }

Rewritten rewrite_and_reflect(WordSpan module, const Options& options, Reflection& bindings) {
  return rewrite_module(module, options, &bindings);
}

}  // namespace spvguard
