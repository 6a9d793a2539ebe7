// Makes a loop that runs long tell the host which command and shader it is in. The host cannot see that from outside a
// render pass.
//
//     while (c) { ... }    becomes    while (c) { if (++iterations % 4096 == 0) heartbeat = (command, shader, loop);
//     ... }
//
// A loop that counts up to a small constant is left alone.
#include "core/analysis/value_numbering.h"
#include "core/ir/memory_operands.h"
#include "core/passes/checks/shadow/sanitizer_context.h"

namespace spvguard::checks {
namespace {

constexpr uint64_t kShortLoop = 1024;

// Whether the loop starts by comparing something with a small constant, as `for (i = 0; i < 8; ++i)` does, and that
// something only goes up by one. A wrong answer costs only the name of a loop that hangs.
bool is_short(const Module& module, ValueNumbering& values, BlockNumber header) {
  const ControlFlow& flow = values.flow();
  const Instruction* branch = flow[header].terminator;
  if (branch->is(spv::OpBranch)) branch = flow.block(branch->operand(0)).terminator;
  if (!flow.is_ordered() || !branch->is(spv::OpBranchConditional)) return false;
  const Instruction& test = module.definition(branch->operand(0));
  if (!test.is(spv::OpULessThan, spv::OpSLessThan) ||
      module.constant_value(test.operand(1)).value_or(UINT64_MAX) > kShortLoop)
    return false;
  const Instruction& counter = module.definition(test.operand(0));
  Id next = counter.is(spv::OpPhi) && counter.operand_count() == 4 ? counter.operand(2) : 0;
  if (counter.is(spv::OpLoad) && values.state_read_by(counter).loop == header) {
    const auto stores = values.stores_in(header, flow[header].loop_end, counter.operand(0));
    if (stores.size() == 1 && stores[0].block == flow[header].loop_end) next = stores[0].value;
  }
  if (!next) return false;
  const Instruction& step = module.definition(next);
  return step.is(spv::OpIAdd) && module.constant_value(step.operand(1)) == 1 &&
         values.number(step.operand(0)) == values.number(counter.id());
}

Instructions long_loops(const Module& module) {
  Instructions merges;
  ValueNumbering values(module);
  for (const Function& function : module.functions()) {
    if (!is_from_input(module, function)) continue;
    values.analyze(function);
    for (const Block& block : values.flow().blocks()) {
      Instruction& merge = block.terminator->previous();
      const bool repeats = block.loop_end != 0 || !values.flow().is_ordered();
      if (merge.is(spv::OpLoopMerge) && repeats && module.original_op(merge) == spv::OpLoopMerge &&
          !is_short(module, values, values.flow().number_of(block))) {
        merges.emplace_back(merge);
      }
    }
  }
  return merges;
}

}  // namespace

void add_heartbeats(PassContext& context) {
  Module& module = context.module;
  if (!module.may_have(spv::OpLoopMerge)) return;
  std::vector<Site>& loops = context.result.loops;
  Id iterations = 0;
  for (Instruction& merge : long_loops(module)) {
    if (!iterations) iterations = context.state.add_variable(1);
    loops.push_back({.operation = Operation::Loop, .offset = merge.offset(), .kind = FindingKind::Hang});
    Builder b{module, {&merge}};
    const Id count = b.binary(spv::OpIAdd, b.load(iterations), b.u32(1));
    b.store(iterations, count);
    const Id since_last = b.binary(spv::OpBitwiseAnd, count, b.u32(Heartbeat::kIterations - 1));
    b.emit_if(b.compare(spv::OpIEqual, since_last, b.u32(0)), [&] {
      const Id address = context.state.words.load_address(b, context.options.sanitizer.heartbeat);
      const Id array = context.state.words.array_at(b, address, DeviceWords::View::Writable);
      const Id command = context.state.command(b);
      const Words words{b.extract(command, 0), b.extract(command, 1), b.u32(context.options.sanitizer.heartbeat_shader),
                        b.u32(static_cast<Word>(loops.size()))};
      for (Word i = 0; i < words.size(); ++i) {
        b.emit_void(spv::OpAtomicStore,
                    {DeviceWords::element(b, array, b.u32(i)), b.u32(buffer_scope(module)), b.u32(0), words[i]});
      }
    });
  }
  module.repair_blocks();
  context.reporter.find_lines(loops);
}

}  // namespace spvguard::checks
