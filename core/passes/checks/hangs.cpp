// Makes a loop that runs long tell the host which command and shader it is in. The host cannot see that from outside a
// render pass.
//
//     while (c) { ... }    becomes    while (c) { if (++n % 4096 == 0) heartbeat = (command, shader, loop); ... }
//
// An innermost loop that counts up to a small constant is left alone.
#include <cstddef>

#include "core/analysis/value_numbering.h"
#include "core/ir/memory_operands.h"
#include "core/passes/built_ins.h"
#include "core/passes/checks/shadow/sanitizer_context.h"

namespace spvguard::checks {
namespace {

constexpr uint64_t kShortLoop = 1024;
constexpr uint32_t kWorkgroupsPerBeat = 64;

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
    std::unordered_set<BlockNumber> outer_loops;
    for (const Block& block : values.flow().blocks()) outer_loops.insert(block.outer_loop);
    for (const Block& block : values.flow().blocks()) {
      const BlockNumber number = values.flow().number_of(block);
      Instruction& merge = block.terminator->previous();
      const bool repeats = block.loop_end != 0 || !values.flow().is_ordered();
      if (merge.is(spv::OpLoopMerge) && repeats && module.original_op(merge) == spv::OpLoopMerge &&
          (outer_loops.contains(number) || !is_short(module, values, number))) {
        merges.emplace_back(merge);
      }
    }
  }
  return merges;
}

// Writes the Heartbeat from this byte on.
void beat(PassContext& context, Builder& b, size_t first_byte, const Words& words) {
  const Id address = context.state.words.load_address(b, context.options.sanitizer.heartbeat);
  const Id array = context.state.words.array_at(b, address, DeviceWords::View::Writable);
  for (auto position = static_cast<Word>(first_byte / sizeof(Word)); const Id word : words) {
    b.emit_void(spv::OpAtomicStore, {DeviceWords::element(b, array, b.u32(position++)),
                                     b.u32(buffer_scope(context.module)), b.u32(0), word});
  }
}

void beat_in_workgroups(PassContext& context) {
  Module& module = context.module;
  BuiltInInput workgroup(module, spv::BuiltInWorkgroupId);
  for (const EntryFunction& entry : entry_functions(module)) {
    if (entry.entry_points.front().stage() != Stage::Compute) continue;
    Builder b{module, start_of(entry.function)};
    const Type vector = b.vector_type(b.uint_type(), 3);
    const Id x = b.extract(b.bitcast(vector, b.load(workgroup.pointer(b, entry, vector))), 0);
    // The whole workgroup beats, so that the branch is uniform and a software driver really skips it.
    const Id turn = b.binary(spv::OpBitwiseAnd, x, b.u32(kWorkgroupsPerBeat - 1));
    b.emit_if(b.compare(spv::OpIEqual, turn, b.u32(0)),
              [&] { beat(context, b, offsetof(Heartbeat, is_running), {b.u32(1)}); });
  }
}

void beat_in_loops(PassContext& context) {
  Module& module = context.module;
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
      const Id command = context.state.command(b);
      beat(context, b, 0,
           {b.extract(command, 0), b.extract(command, 1), b.u32(context.options.sanitizer.heartbeat_shader),
            b.u32(static_cast<Word>(loops.size())), b.u32(1)});
    });
  }
  context.reporter.find_lines(loops);
}

}  // namespace

void add_heartbeats(PassContext& context) {
  if (context.module.may_have(spv::OpLoopMerge)) beat_in_loops(context);
  if (context.options.sanitizer.workgroups_beat) beat_in_workgroups(context);
  context.module.repair_blocks();
}

}  // namespace spvguard::checks
