// Ends each loop after `loop_limit` iterations, counted from where the loop is entered.
//
//     while (c) { ... }    becomes    for (uint n = 0; c && n < loop_limit; ++n) { ... }
//
// Invocations that go round a loop together have the same count and leave together, so its barriers stay in uniform
// control flow. Where it can, the fix adds the limit to a test that the loop already has, so that no branch is added.
//
// With Options::loop_limit_per_invocation, the count is never reset and all loops share it. Loops that hold a barrier
// share a second one, which is then still the same in all invocations that must reach that barrier.
#include <unordered_map>
#include <unordered_set>

#include "core/analysis/call_graph.h"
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

bool tests_before_body(const LimitPlan& plan) {
  return plan.kind == ExitKind::LeadingTest || plan.kind == ExitKind::Return;
}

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

// The private variables that count an invocation's iterations.
class SharedCounts {
 public:
  explicit SharedCounts(Module& module) : module_(module) {
    const CallGraph graph(module);
    for (const Id function : graph.callees_first()) {
      for (const Instruction& instruction : module.function(function).body()) {
        if (reaches_barrier(instruction)) with_barriers_.insert(function);
      }
    }
  }

  bool reaches_barrier(const Instruction& instruction) const {
    return instruction.is(spv::OpControlBarrier) ||
           (instruction.is(spv::OpFunctionCall) && with_barriers_.contains(instruction.operand(0)));
  }

  Id variable(Builder& b, bool holds_barrier) {
    Id& known = variables_[holds_barrier ? 1 : 0];
    if (known) return known;
    known = b.global_variable(spv::StorageClassPrivate, b.uint_type());
    module_.append_operands(module_.definition(known), {b.u32(0)});
    for (const EntryPoint& entry_point : module_.entry_points()) module_.add_to_interface(entry_point, known);
    return known;
  }

 private:
  Module& module_;
  std::unordered_set<Id> with_barriers_;
  std::array<Id, 2> variables_{};
};

class LoopLimiter {
 public:
  // `shared` is null if each loop counts by itself.
  LoopLimiter(PassContext& context, const Function& function, const ControlFlow& flow, SharedCounts* shared)
      : context_(context),
        module_(context.module),
        function_(function),
        flow_(flow),
        constructs_(module_, flow),
        shared_(shared) {}

  void run() {
    if (shared_) find_loops_with_barriers();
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
  void find_loops_with_barriers() {
    for (const Block& block : flow_.blocks()) {
      const Construct* around = constructs_.around(block);
      for (const Instruction& instruction : block.instructions()) {
        if (!around || !shared_->reaches_barrier(instruction)) continue;
        const Block* marked = &block;
        for (const Construct* loop = around->loop; blocks_with_barriers_.insert(marked).second && loop;
             loop = loop->parent->loop)
          marked = loop->header;
      }
    }
  }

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
    drop_harmful_controls(merge);
    const Id finished = shared_ ? count_with_other_loops(plan) : count_iterations(plan);

    Instruction& branch = *plan.at->terminator;
    Builder b{module_, before(branch)};
    const Id limit = b.u32(context_.options.loop_limit);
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

  // The count stops at the limit, so that it cannot wrap around.
  Id count_with_other_loops(const LimitPlan& plan) {
    Builder at_end{module_, before(*plan.back_edge->terminator)};
    const Id count = shared_->variable(at_end, blocks_with_barriers_.contains(plan.loop->header));
    const auto add_one = [&] {
      const Id last = at_end.u32(std::max(context_.options.loop_limit, 1U) - 1);
      const Id old = at_end.glsl(GLSLstd450UMin, at_end.uint_type(), {at_end.load(count), last});
      at_end.store(count, at_end.binary(spv::OpIAdd, old, at_end.u32(1)));
    };
    const auto read = [&] { return Builder{module_, before(*plan.at->terminator)}.load(count); };
    // A loop of one block has both in that block, so their order matters.
    const Id before_this = tests_before_body(plan) ? read() : 0;
    add_one();
    return before_this ? before_this : read();
  }

  // Gives the number of iterations that have ended when the limit is tested.
  Id count_iterations(const LimitPlan& plan) {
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
    return tests_before_body(plan) ? before_this : with_this;
  }

  // MinIterations and IterationMultiple are guarantees to the driver, which a loop that is cut short would break. And
  // Mesa obeys Unroll whenever it knows a loop's greatest count, so it would make a million copies of the body.
  void drop_harmful_controls(Instruction& merge) {
    constexpr Word kGuarantees = Word{spv::LoopControlMinIterationsMask} | spv::LoopControlIterationMultipleMask;
    const Word control = merge.operand(2);
    if (control & kGuarantees) {
      module_.replace(merge, spv::OpLoopMerge, merge.operands().first(2), {control & spv::LoopControlDontUnrollMask});
    } else {
      merge.set_operand(2, control & ~Word{spv::LoopControlUnrollMask});
    }
  }

  PassContext& context_;
  Module& module_;
  const Function& function_;
  const ControlFlow& flow_;
  const Constructs constructs_;
  SharedCounts* const shared_;
  std::unordered_set<const Block*> blocks_with_barriers_;            // And the headers of the loops around them.
  std::unordered_map<const Block*, const Block*> new_predecessors_;  // One loop's merge may be the next one's header.
};

}  // namespace

void fix_loop_limit(PassContext& context) {
  if (!context.module.may_have(spv::OpLoopMerge)) return;
  ControlFlow flow(context.module);
  std::optional<SharedCounts> shared;
  if (context.options.loop_limit_per_invocation) shared.emplace(context.module);
  for (const Function& function : context.module.functions()) {
    flow.analyze(function);
    LoopLimiter(context, function, flow, shared ? &*shared : nullptr).run();
  }
}

}  // namespace spvguard::fixes
