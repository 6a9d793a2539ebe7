// Adds an edge from each value, variable and branch to whatever may differ if it does.
#include "core/analysis/uniformity.h"

#include "core/ir/operands.h"

namespace spvguard {
namespace {

bool is_uniform_built_in(Word built_in) {
  switch (built_in) {
    case spv::BuiltInWorkgroupId:
    case spv::BuiltInNumWorkgroups:
    case spv::BuiltInNumSubgroups:
    case spv::BuiltInSubgroupSize:
    case spv::BuiltInDrawIndex: return true;
    default: return false;
  }
}

// Whether equal operands give an equal result.
bool depends_on_operands_alone(const Module& module, const Instruction& instruction) {
  if (instruction.is(spv::OpExtInst)) return module.instruction_set(instruction) == InstructionSet::Glsl;
  const Op op = instruction.op();
  return (op >= spv::OpVectorExtractDynamic && op <= spv::OpTranspose) ||
         (op >= spv::OpImage && op <= spv::OpBitCount && op != spv::OpImageQueryLod) ||
         instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpArrayLength, spv::OpSampledImage,
                        spv::OpImageFetch, spv::OpImageSampleExplicitLod, spv::OpCopyLogical, spv::OpUndef,
                        spv::OpVariable);
}

}  // namespace

bool is_declared_coherent(const Module& module, Id variable, Type block) {
  const Annotations& annotations = module.annotations();
  const uint64_t members = block.is_struct() ? block.length().value_or(0) : 0;
  module.budget().spend(members * Budget::kLookUp);
  for (const Word decoration : {spv::DecorationCoherent, spv::DecorationVolatile}) {
    if (variable && annotations.has(variable, decoration)) return true;
    for (Word member = 0; member < members; ++member) {
      if (annotations.member_has(block, member, decoration)) return true;
    }
  }
  return false;
}

std::unordered_set<Id> unchanging_buffers(const Module& module, PointerPaths& paths) {
  std::unordered_set<Id> buffers;
  for (const Instruction& variable : module.section(Section::Globals)) {
    if (!variable.is(spv::OpVariable)) continue;
    const Type block = module.type(variable.type()).pointee().innermost();
    if (block.is_storage_buffer_in(variable.operand(0)) && !is_declared_coherent(module, variable.id(), block))
      buffers.insert(variable.id());
  }
  for (const Instruction& user : module.section(Section::Functions)) {
    const bool is_plain_load =
        user.is(spv::OpLoad) && !MemoryOperands(user.operands(1)).has(spv::MemoryAccessNonPrivatePointerMask);
    if (buffers.empty() || is_plain_load || user.takes_no_pointers() || module.is_debug(user) ||
        user.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject, spv::OpArrayLength)) {
      continue;
    }
    for_each_id_operand(module, user, [&](size_t position) {
      const Instruction* operand = module.try_definition(user.operand(position));
      if (operand && operand->type() && !operand->is(spv::OpFunction) && module.type(operand->type()).is_pointer())
        buffers.erase(paths.of(operand->id()).root->id());
    });
  }
  return buffers;
}

Uniformity::Uniformity(const Module& module, Among among) : module_(module), bound_(module.id_bound()), among_(among) {
  add_globals();
  std::vector<std::pair<Id, Id>> dominators;
  ControlFlow flow(module);
  for (const Function& function : module.functions()) {
    if (!function.entry_block()) continue;
    flow.analyze(function);
    const Constructs constructs(module, flow);
    add_branches(function, constructs);
    for (const Block& block : flow.blocks()) {
      dominators.emplace_back(block.id(), flow.is_ordered() && block.dominator ? flow[block.dominator].id() : 0);
      for (const Instruction& instruction : block.instructions()) {
        if (!module.is_debug(instruction)) add_instruction(function, constructs, block, instruction);
      }
    }
  }
  for (const auto& [label, dominator] : dominators)
    last_uniform_[label] = has_uniform_control(label) ? label : last_uniform_[dominator];
}

bool Uniformity::is_uniform_input(Id variable) const {
  const Annotations& annotations = module_.annotations();
  const Word built_in = annotations.value(variable, spv::DecorationBuiltIn).value_or(0);
  return is_uniform_built_in(built_in) ||
         (among_ == Among::Quad &&
          (built_in == spv::BuiltInFrontFacing ||
           (annotations.has(variable, spv::DecorationFlat) && built_in != spv::BuiltInSampleMask &&
            built_in != spv::BuiltInSampleId && built_in != spv::BuiltInSubgroupLocalInvocationId)));
}

// Memory that others can write may change between two invocations' loads.
void Uniformity::add_globals() {
  const std::unordered_set<Id> unchanging = unchanging_buffers(module_, paths_);
  for (const Instruction& variable : module_.section(Section::Globals)) {
    if (!variable.is_global_variable()) continue;
    bool is_uniform = false;
    if (variable.is(spv::OpVariable)) {
      const Word storage = variable.operand(0);
      const Type type = module_.type(variable.type()).pointee().innermost();
      if (type.is_storage_buffer_in(storage)) {
        is_uniform = unchanging.contains(variable.id());
      } else if (storage == spv::StorageClassInput) {
        is_uniform = is_uniform_input(variable.id());
      } else {
        is_uniform = storage == spv::StorageClassPrivate || storage == spv::StorageClassUniform ||
                     storage == spv::StorageClassUniformConstant || storage == spv::StorageClassPushConstant;
      }
    }
    if (!is_uniform) differs_.add_source(variable.id());
  }
}

// Invocations that go from one block to `to` skip the merge blocks of the constructs that they leave, and the continue
// targets too. Without a `to`, they leave all.
void Uniformity::add_escape(const Constructs& constructs, const Block& from, const Block* to, uint32_t cause) {
  const Instruction& merge = from.terminator->previous();
  if (to && merge.is(spv::OpLoopMerge, spv::OpSelectionMerge)) {
    if (to->id() == merge.operand(0) || to == &from || constructs.around(*to)->header == &from) return;
    differs_.add_edge(cause, control(merge.operand(0)));
  }
  for (const Construct* left = constructs.around(from); left && left->header; left = left->parent) {
    module_.budget().spend(1);
    if (to && (constructs.contains(*left, *to) || to == left->header)) return;
    if (left->loop == left) differs_.add_edge(cause, control(left->header->terminator->previous().operand(1)));
    if (to == left->merge) return;
    differs_.add_edge(cause, control(left->merge->id()));
  }
}

void Uniformity::add_branches(const Function& function, const Constructs& constructs) {
  const ControlFlow& flow = constructs.flow();
  differs_.add_edge(control(function.id()), control(flow.blocks().front().id()));
  // Invocations meet again at a merge block and at a continue target. So those take after the header, and not after the
  // blocks that branch to them.
  std::vector<bool> is_meeting_point(flow.end());
  for (const Construct& construct : constructs.all()) {
    if (!construct.header) continue;
    const Block& header = *construct.header;
    is_meeting_point[flow.number_of(*construct.merge)] = true;
    if (construct.loop != &construct) {
      differs_.add_edge(control(header.id()), control(construct.merge->id()));
      continue;
    }
    const Block& target = flow.block(header.terminator->previous().operand(1));
    if (&target != &header) is_meeting_point[flow.number_of(target)] = true;
    differs_.add_edge(header.id(), control(target.id()));
  }
  for (const Block& block : flow.blocks()) {
    if (!constructs.is_live(block)) continue;
    const Instruction& branch = *block.terminator;
    differs_.add_edge(control(block.id()), block.id());
    if (branch.is(spv::OpBranchConditional, spv::OpSwitch)) differs_.add_edge(branch.operand(0), block.id());
    for_each_successor(module_, branch, [&](Id label) {
      const Block& to = flow.block(label);
      if (!is_meeting_point[flow.number_of(to)]) differs_.add_edge(block.id(), control(label));
      add_escape(constructs, block, &to, block.id());
    });
    if (branch.is(spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch, spv::OpUnreachable)) continue;
    if (among_ == Among::Quad && !branch.is(spv::OpReturn, spv::OpReturnValue)) continue;
    add_escape(constructs, block, nullptr, block.id());
    differs_.add_edge(block.id(),
                      branch.is(spv::OpReturn, spv::OpReturnValue) ? function.id() : ends_some(function.id()));
  }
  // A loop's header is divergent if some leave the loop early. Its merge block is so only if the loop's entry was.
  for (const Construct& loop : constructs.all()) {
    if (loop.loop != &loop) continue;
    const uint32_t after = control(loop.merge->id());
    if (is_meeting_point[flow.number_of(*loop.header)]) {
      differs_.add_edge(control(loop.header->id()), after);
      differs_.add_edge(control(loop.header->terminator->previous().operand(1)), control(loop.header->id()));
    }
    for (const Block* from : constructs.predecessors(*loop.header)) {
      const bool is_back_edge = from == loop.header || constructs.contains(loop, *from);
      if (is_back_edge) differs_.add_edge(from->id(), control(loop.header->id()));
      if (!is_back_edge && !is_meeting_point[flow.number_of(*loop.header)]) differs_.add_edge(from->id(), after);
    }
  }
}

bool Uniformity::is_own_memory(Id pointer) const {
  const Instruction* definition = module_.try_definition(pointer);
  if (!definition || !definition->type() || !module_.type(definition->type()).is_pointer()) return false;
  const Word storage = module_.type(definition->type()).storage_class();
  return storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate;
}

void Uniformity::add_call(const Function& function, const Constructs& constructs, const Block& block,
                          const Instruction& call) {
  const Instruction* callee = module_.try_definition(call.operand(0));
  if (!callee || !callee->is(spv::OpFunction)) return differs_.add_source(call.id());
  differs_.add_edge(control(block.id()), control(callee->id()));
  differs_.add_edge(callee->id(), call.id());
  const Instruction* parameter = callee;
  for (const Id argument : call.operands(1)) {
    do {
      parameter = &parameter->next();
    } while (module_.is_debug(*parameter));
    if (!parameter->is(spv::OpFunctionParameter)) break;
    differs_.add_edge(argument, parameter->id());
    if (is_own_memory(argument)) differs_.add_edge(parameter->id(), root_of(argument));
  }
  if (!module_.may_have(spv::OpKill) && !module_.may_have(spv::OpTerminateInvocation)) return;
  // The callee may end some invocations, and the rest of this block then runs without them.
  differs_.add_edge(ends_some(callee->id()), ends_some(function.id()));
  differs_.add_edge(ends_some(callee->id()), control(block.id()));
  add_escape(constructs, block, nullptr, ends_some(callee->id()));
}

void Uniformity::add_instruction(const Function& function, const Constructs& constructs, const Block& block,
                                 const Instruction& instruction) {
  const Id id = instruction.id();
  switch (instruction.op()) {
    case spv::OpFunctionCall: return add_call(function, constructs, block, instruction);
    case spv::OpReturnValue: return differs_.add_edge(instruction.operand(0), function.id());
    case spv::OpLoad:
      if (module_.type_of(instruction.operand(0)).storage_class() == spv::StorageClassPhysicalStorageBuffer)
        return differs_.add_source(id);
      return differs_.add_edge(instruction.operand(0), id);
    case spv::OpStore:
      if (!is_own_memory(instruction.operand(0))) return;
      for (const uint32_t cause : {instruction.operand(0), instruction.operand(1), control(block.id())})
        differs_.add_edge(cause, root_of(instruction.operand(0)));
      if (is_own_memory(instruction.operand(1))) differs_.add_source(root_of(instruction.operand(1)));
      return;
    default: break;
  }
  // A phi's operands include the labels of the blocks before it, which differ if their branches do.
  const bool is_known = instruction.is(spv::OpPhi) || depends_on_operands_alone(module_, instruction);
  const bool only_passes_on = instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject);
  if (id && !is_known) differs_.add_source(id);
  for_each_id_operand(module_, instruction, [&](size_t position) {
    const Id operand = instruction.operand(position);
    if (id) differs_.add_edge(operand, id);
    if (!only_passes_on && is_own_memory(operand)) differs_.add_source(root_of(operand));
  });
}

}  // namespace spvguard
