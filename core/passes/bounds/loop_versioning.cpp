// Copies a loop, builds the test that chooses a version, and joins the two versions' results.
#include "core/passes/bounds/loop_versioning.h"

#include "core/ir/operands.h"

namespace spvguard::bounds {

// Tests `first < length && length - first > extent` for each span. `first` may wrap, just as the shader's own sum does,
// but no sum of `first` and `extent` is made that could.
Id LoopVersioner::build_test(Builder& b, const LoopPlan& loop) {
  const Type word = b.uint_type();
  LoopInvariants invariants(module_, planner_.ranges().values(), loop);
  Id all_fit = 0;
  for (const IndexSpan& span : loop.spans) {
    Id first = span.low || span.invariants.empty() ? b.u32(span.low) : 0;
    for (const Id invariant : span.invariants) {
      const Id term = invariants.hoist(b, invariant);
      first = first ? b.emit(spv::OpIAdd, word, {first, term}) : term;
    }
    const Id length = chains_.length_before(b, *span.path, *span.step, loop.header);
    all_fit = b.logical_and(all_fit, b.compare(spv::OpULessThan, first, length));
    if (span.extent == 0) continue;
    const Id room = b.emit(spv::OpISub, word, {length, first});
    all_fit = b.logical_and(all_fit, b.compare(spv::OpUGreaterThan, room, b.u32(span.extent)));
  }
  return all_fit;
}

void LoopVersioner::rename_in(InstructionRange instructions, const Renames& renames) {
  for (Instruction& instruction : instructions) {
    for_each_id_operand(module_, instruction, [&](size_t position) {
      const auto found = renames.find(instruction.operand(position));
      if (found != renames.end()) instruction.set_operand(position, found->second);
    });
  }
}

// The labels of the header and the merge block stay where the rest of the function expects them. The blocks become:
//
//     header:          the test
//     fast version:    an entry block, a new header, a copy of the loop, an exit block
//     slow version:    an entry block, a new header, the loop itself, an exit block
//     merge:           phis that join the two
void LoopVersioner::make_versions(const LoopPlan& loop) {
  const ControlFlow& flow = planner_.flow();
  Instruction &header = *flow[loop.header].label, &merge = *flow[loop.merge].label, &body = header.next();
  const Id predecessor = flow[flow[loop.header].dominator].id();
  Renames fast, slow;
  for (Renames* version : {&fast, &slow}) {
    for (const Id label : {predecessor, header.id(), merge.id()}) (*version)[label] = module_.new_id();
  }
  const auto open_version = [&](Renames& version) -> Instruction& {
    module_.insert_as(version[predecessor], body, spv::OpLabel, 0, {});
    module_.insert(body, spv::OpBranch, 0, {version[header.id()]});
    return module_.insert_as(version[header.id()], body, spv::OpLabel, 0, {});
  };

  // The checked version's exit block takes the merge block's phis, and is copied with the loop.
  module_.insert_as(slow[merge.id()], merge, spv::OpLabel, 0, {});
  std::vector<std::pair<Instruction*, Id>> merge_phis;
  for (Instruction& phi : InstructionRange(merge.next(), *after(merge).next)) {
    if (phi.is(spv::OpPhi)) merge_phis.emplace_back(&phi, module_.insert_copy(merge, phi).id());
  }

  Builder b{module_, {&body}};
  const Id all_fit = build_test(b, loop);
  b.emit_void(spv::OpSelectionMerge, {merge.id(), spv::SelectionControlMaskNone});
  b.emit_void(spv::OpBranchConditional, {all_fit, fast[predecessor], slow[predecessor]});

  Instruction& fast_header = open_version(fast);
  for (const Instruction& instruction : InstructionRange(body, merge)) {
    if (instruction.id() == slow[merge.id()]) {
      module_.insert_as(fast[merge.id()], body, spv::OpLabel, 0, {});
    } else if (const Id id = module_.insert_copy(body, instruction).id()) {
      fast[instruction.id()] = id;
    }
  }
  rename_in({fast_header, body}, fast);
  b.emit_void(spv::OpBranch, {merge.id()});

  open_version(slow);
  rename_in({body, merge}, slow);
  module_.insert(merge, spv::OpBranch, 0, {merge.id()});

  const auto from_both = [&](Id id) { return std::array{fast[id], fast[merge.id()], id, slow[merge.id()]}; };
  for (const auto& [phi, inner] : merge_phis) module_.replace(*phi, spv::OpPhi, WordSpan(from_both(inner)));
  for (const Id id : loop.live_outs) live_outs_.push_back({header.id(), merge.id(), module_.new_id(), from_both(id)});
}

void LoopVersioner::join_live_outs(const Function& function) {
  if (live_outs_.empty()) return;
  std::unordered_map<Id, const LiveOut*> by_value;
  std::unordered_map<Id, Id> merge_of;
  for (const LiveOut& live_out : live_outs_) {
    by_value[live_out.sources[2]] = &live_out;
    merge_of[live_out.header] = live_out.merge;
  }
  // The phis are inserted now, because the walk below may ask for their types. They get their operands afterwards, so
  // that the walk does not rename those.
  for (const LiveOut& live_out : live_outs_) {
    const Id original = live_out.sources[2];
    module_.insert_as(live_out.joined, module_.definition(live_out.merge).next(), spv::OpPhi, module_.type_of(original),
                      {});
    module_.annotations().copy_for_value(original, live_out.joined);
  }
  Id open_merge = 0;
  for (Instruction& user : function.body()) {
    if (user.is(spv::OpLabel)) {
      if (user.id() == open_merge) open_merge = 0;
      if (const auto loop = merge_of.find(user.id()); loop != merge_of.end()) open_merge = loop->second;
    }
    for_each_id_operand(module_, user, [&](size_t position) {
      const auto found = by_value.find(user.operand(position));
      if (found != by_value.end() && found->second->merge != open_merge)
        user.set_operand(position, found->second->joined);
    });
  }
  for (const LiveOut& live_out : live_outs_) {
    module_.append_operands(module_.definition(live_out.joined), WordSpan(live_out.sources));
  }
  live_outs_.clear();
}

}  // namespace spvguard::bounds
