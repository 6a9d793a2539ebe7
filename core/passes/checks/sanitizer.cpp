// Calls each pass that the options ask for, and then adds what they share to the module.
#include "core/passes/checks/sanitizer.h"

#include <algorithm>

#include "core/passes/checks/shadow/sanitizer_context.h"
#include "core/passes/checks/shadow/tracked_variables.h"

namespace spvguard::checks {
namespace {

// The author asked to unroll a much smaller body. Drivers take minutes over the result, so they now decide themselves.
void drop_unroll_hints(Module& module) {
  for (Instruction& merge : module.find({spv::OpLoopMerge}))
    merge.set_operand(2, merge.operand(2) & ~Word{spv::LoopControlUnrollMask});
}

}  // namespace

SanitizerPasses::SanitizerPasses(PassContext& context) : context_(context) {
  if (context.reporter.enabled() && context.options.sanitizer.reports())
    shared_ = std::make_unique<SanitizerContext>(context);
}

SanitizerPasses::~SanitizerPasses() = default;

void SanitizerPasses::before_guards() {
  if (!shared_) return;
  const Sanitizer& wanted = context_.options.sanitizer;
  lower_hidden_accesses(context_.module);
  if (wanted.divergence) check_divergence(*shared_);
  if (wanted.races) check_races(*shared_);
  context_.module.repair_blocks();
}

void SanitizerPasses::after_guards() {
  const Sanitizer& wanted = context_.options.sanitizer;
  if (shared_ && (wanted.nan || wanted.uninitialized || wanted.arithmetic)) {
    // Both passes see the code as it is now, so that neither checks the other's.
    TrackedVariables variables(*shared_);
    if (wanted.nan) check_nans(*shared_, variables);
    if (wanted.uninitialized || wanted.arithmetic) check_undefined_values(*shared_, variables);
    context_.module.repair_blocks();
  }
  if (wanted.heartbeat) add_heartbeats(context_);
  if (!shared_) return;
  if (shared_->pending.slot_count() != 0 && !context_.options.loops_share_a_limit) drop_unroll_hints(context_.module);
  shared_->define_late_functions();
  shared_->shadow.finish();
  context_.module.repair_blocks();
  if (shared_->pending.has_too_many_places()) context_.remarks.add(Remark::TooManyPlaces);

  std::vector<uint32_t> ids;
  std::ranges::set_union(context_.result.specialization_ids, shared_->constants.asked_ids(), std::back_inserter(ids));
  context_.result.specialization_ids = std::move(ids);
}

}  // namespace spvguard::checks
