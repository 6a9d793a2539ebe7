// Ends each loop after `loop_limit` iterations, counted from where the loop is entered.
//
//     while (c) { ... }    becomes    for (uint n = 0; c && n < loop_limit; ++n) { ... }
//
// Invocations that go round a loop together have the same count and leave together, so its barriers stay in uniform
// control flow. Where it can, the fix adds the limit to a test that the loop already has, so that no branch is added.
#include <unordered_map>

#include "core/passes/fixes/support/early_exits.h"

namespace spvguard::fixes {
namespace {

enum class ExitKind : uint8_t {
  LeadingTest,   // The limit joins the test that comes before the body.
  TrailingTest,  // The limit joins the test on the back edge.
  Break,         // The back edge gets a new test.
  Return,        // The function returns, since the loop has no other way out.
};

struct LimitPlan {
  const Construct* loop;
  const Block* back_edge;
  ExitKind kind;
  const Block* at;
  bool stays_if_true = true;  // Whether the loop goes on when its own test is true.
};

// Atomic promotion adds loops that copy long arrays, and those must run to their end. Every instruction of an added
// loop has the same offset, which tells it from a loop of the input.
bool is_from_input(const Construct& loop) {
  return loop.header->label->offset() != loop.header->terminator->previous().offset();
}

// Whether the block has nothing but debug instructions before its terminator.
bool is_empty(const Module& module, const Block& block) {
  for (const Instruction& instruction : block.instructions()) {
    if (&instruction != block.terminator && !module.is_debug(instruction)) return false;
  }
  return true;
}

class LoopLimiter {
 public:
  LoopLimiter(PassContext& context, const Function& function, const ControlFlow& flow)
      : context_(context), module_(context.module), function_(function), flow_(flow), constructs_(module_, flow) {}

  void run() {
    std::vector<LimitPlan> plans;
    std::vector<EarlyExit> breaks;
    for (const Construct& loop : constructs_.all()) {
      const std::optional<LimitPlan> plan = loop.loop == &loop ? plan_limit(loop) : std::nullopt;
      if (plan && plan->kind == ExitKind::Break) breaks.push_back({plan->at, &loop});
      if (plan && plan->kind != ExitKind::Break) plans.push_back(*plan);
    }
    const std::vector<EarlyExit> prepared = prepare_exits(context_, function_, constructs_, breaks);
    if (prepared.size() < breaks.size()) {
      context_.skip("the code after a loop needs a pointer or image that an early exit would bypass");
    }
    for (const auto& [from, loop] : prepared) {
      plans.push_back({loop, from, ExitKind::Break, from});
      new_predecessors_[loop->merge] = from;
    }
    for (const LimitPlan& plan : plans) apply(plan);
    context_.count_changes(plans.size());
  }

 private:
  std::optional<LimitPlan> plan_limit(const Construct& loop) {
    const Block* back_edge = find_back_edge(loop);
    if (!back_edge || !is_from_input(loop)) return std::nullopt;
    if (!loop.merge->terminator->is(spv::OpUnreachable)) {
      if (const auto stays = stays_if_true(loop, *back_edge))
        return LimitPlan{&loop, back_edge, ExitKind::TrailingTest, back_edge, *stays};
      const Block& test = last_block_before_body(loop);
      if (const auto stays = stays_if_true(loop, test))
        return LimitPlan{&loop, back_edge, ExitKind::LeadingTest, &test, *stays};
    }
    if (constructs_.has_live_merge(loop)) return LimitPlan{&loop, back_edge, ExitKind::Break, back_edge};
    if (!constructs_.is_in_continue(*loop.header)) return LimitPlan{&loop, back_edge, ExitKind::Return, loop.header};
    context_.skip("a loop with no way out is in another's continue construct");
    return std::nullopt;
  }

  // Null if the loop never repeats, like the `do {} while (false)` that optimizers use to leave a function early.
  const Block* find_back_edge(const Construct& loop) const {
    for (const Block* from : constructs_.predecessors(*loop.header)) {
      if (!constructs_.is_live(*from) || (from != loop.header && !constructs_.contains(loop, *from))) continue;
      const Instruction& branch = *from->terminator;
      if (!branch.is(spv::OpBranchConditional)) return from;
      const Instruction& condition = module_.definition(branch.operand(0));
      if (!condition.is(spv::OpConstantTrue, spv::OpConstantFalse)) return from;
      if (branch.operand(condition.is(spv::OpConstantTrue) ? 1 : 2) == loop.header->id()) return from;
    }
    return nullptr;
  }

  // Nothing unless the block ends in a choice between leaving the loop and not.
  std::optional<bool> stays_if_true(const Construct& loop, const Block& block) const {
    const Instruction& branch = *block.terminator;
    if (!branch.is(spv::OpBranchConditional)) return std::nullopt;
    const auto leaves = [&](Id label) {
      const Block& target = flow_.block(label);
      return &target == loop.merge || (target.terminator->is(spv::OpBranch) &&
                                       target.terminator->operand(0) == loop.merge->id() && is_empty(module_, target));
    };
    if (leaves(branch.operand(2))) return true;
    if (leaves(branch.operand(1))) return false;
    return std::nullopt;
  }

  // Follows unconditional branches from the header to the block that has the loop's leading test. A store is taken to
  // mean that the body has begun with no such test, and then this gives the header.
  const Block& last_block_before_body(const Construct& loop) const {
    const Block* block = loop.header;
    while (block->terminator->is(spv::OpBranch)) {
      block = &flow_.block(block->terminator->operand(0));
      if (constructs_.around(*block) != &loop || constructs_.predecessors(*block).size() != 1) return *loop.header;
      for (const Instruction& instruction : block->instructions()) {
        if (instruction.is(spv::OpStore, spv::OpLoopMerge)) return *loop.header;
      }
    }
    return *block;
  }

  void apply(const LimitPlan& plan) {
    const Block& header = *plan.loop->header;
    Instruction& merge = header.terminator->previous();
    drop_guaranteed_counts(merge);
    const auto [before_this, with_this] = count_iterations(plan);

    Instruction& branch = *plan.at->terminator;
    Builder b{module_, before(branch)};
    const Id limit = b.u32(context_.options.loop_limit);
    const Id finished = plan.kind == ExitKind::LeadingTest || plan.kind == ExitKind::Return ? before_this : with_this;
    const Id at_limit = b.compare(spv::OpUGreaterThanEqual, finished, limit);
    const auto report = [&] {
      if (!context_.reporter.enabled()) return;
      const Site site{.operation = Operation::Loop,
                      .axis = Axis::Iteration,
                      .offset = merge.offset(),
                      .kind = FindingKind::LoopLimit};
      context_.reporter.count(b, site, 0, finished, limit);
    };

    if (plan.kind == ExitKind::Return) {
      return b.emit_if(at_limit, [&] {
        report();
        emit_return(b, function_);
        b.emit(spv::OpLabel, 0, {});
      });
    }
    Id is_cut_short = at_limit;
    if (plan.kind == ExitKind::Break) {
      module_.replace(branch, spv::OpBranchConditional, {at_limit, plan.loop->merge->id(), header.id()});
    } else {
      const Id test = branch.operand(0);
      branch.set_operand(0, plan.stays_if_true ? b.logical_and(test, b.unary(spv::OpLogicalNot, at_limit))
                                               : b.logical_or(test, at_limit));
      if (context_.reporter.enabled()) is_cut_short = b.binary(spv::OpLogicalNotEqual, test, branch.operand(0));
    }
    if (context_.reporter.enabled()) b.emit_if(is_cut_short, report);
  }

  // The number of iterations before this one, and with it.
  std::pair<Id, Id> count_iterations(const LimitPlan& plan) {
    Instruction& label = *plan.loop->header->label;
    Builder b{module_, {&label.next()}};
    const Id with_this = module_.new_id();
    Words sources;
    for (const Block* from : constructs_.predecessors(*plan.loop->header)) {
      sources.insert(sources.end(), {from == plan.back_edge ? with_this : b.u32(0), from->id()});
    }
    if (const auto added = new_predecessors_.find(plan.loop->header); added != new_predecessors_.end()) {
      sources.insert(sources.end(), {b.u32(0), added->second->id()});
    }
    const Id before_this = b.emit(spv::OpPhi, b.uint_type(), sources);
    module_.insert_as(with_this, *after(label).next, spv::OpIAdd, b.uint_type(), {before_this, b.u32(1)});
    return {before_this, with_this};
  }

  // MinIterations and IterationMultiple are guarantees to the driver, which a loop that is cut short would break.
  void drop_guaranteed_counts(Instruction& merge) {
    constexpr Word kGuarantees = Word{spv::LoopControlMinIterationsMask} | spv::LoopControlIterationMultipleMask;
    constexpr Word kHints = Word{spv::LoopControlUnrollMask} | spv::LoopControlDontUnrollMask;
    const Word control = merge.operand(2);
    if (control & kGuarantees) module_.replace(merge, spv::OpLoopMerge, merge.operands().first(2), {control & kHints});
  }

  PassContext& context_;
  Module& module_;
  const Function& function_;
  const ControlFlow& flow_;
  const Constructs constructs_;
  std::unordered_map<const Block*, const Block*> new_predecessors_;  // One loop's merge may be the next one's header.
};

}  // namespace

void fix_loop_limit(PassContext& context) {
  if (!context.module.may_have(spv::OpLoopMerge)) return;
  ControlFlow flow(context.module);
  for (const Function& function : context.module.functions()) {
    flow.analyze(function);
    LoopLimiter(context, function, flow).run();
  }
}

}  // namespace spvguard::fixes
