// Follows a value back to its sources. A pointer counts as uniform if what is loaded through it is.
#include "core/analysis/workgroup_uniform.h"

#include <algorithm>

namespace spvguard {

bool WorkgroupUniformValues::contains(Id value, int depth) {
  constexpr int kMaxSourceDepth = 32;
  if (depth > kMaxSourceDepth) return false;
  // A value's number is the id of an equal value, which sees through function variables.
  const Id source = values_.number(value);
  if (const auto known = answers_.find(source); known != answers_.end()) return known->second;
  const bool answer = is_uniform(module_.definition(source), depth + 1);
  return answers_[source] = answer;
}

bool WorkgroupUniformValues::is_uniform(const Instruction& value, int depth) {
  const auto all = [&](WordSpan operands) {
    return std::ranges::all_of(operands, [&](Id operand) { return contains(operand, depth); });
  };
  switch (value.op()) {
    case spv::OpVariable: return holds_uniform_data(value);
    case spv::OpPhi:
      return joins_a_uniform_branch(value, depth) && contains(value.operand(0), depth) &&
             contains(value.operand(2), depth);
    case spv::OpLoad:
    case spv::OpArrayLength:
    case spv::OpCompositeExtract: return contains(value.operand(0), depth);
    case spv::OpExtInst: {
      const Word number = module_.extended_number(value, InstructionSet::Glsl).value_or(GLSLstd450Bad);
      return number >= GLSLstd450FMin && number <= GLSLstd450SClamp && all(value.operands(2));
    }
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpCopyObject:
    case spv::OpBitcast:
    case spv::OpUConvert:
    case spv::OpSConvert:
    case spv::OpSelect: return all(value.operands());
    default: break;
  }
  const auto is_between = [&](Op first, Op last) { return value.op() >= first && value.op() <= last; };
  const bool is_arithmetic = is_between(spv::OpSNegate, spv::OpFMod) ||
                             is_between(spv::OpLogicalEqual, spv::OpSLessThanEqual) ||
                             is_between(spv::OpShiftRightLogical, spv::OpBitCount);
  return is_arithmetic ? all(value.operands()) : value.kind() == Kind::Constant;
}

// Whether the phi joins the two arms of an `if` on a uniform condition, as a bounds check's does.
bool WorkgroupUniformValues::joins_a_uniform_branch(const Instruction& phi, int depth) {
  const ControlFlow& flow = values_.flow();
  const Block& join = flow[values_.block_of(phi.id())];
  if (phi.operand_count() != 4 || !join.dominator || join.loop_end) return false;
  for (const Id label : {phi.operand(1), phi.operand(3)}) {
    const BlockNumber arm = flow.number_of(label);
    if (arm != join.dominator && flow[arm].sole_predecessor != join.dominator) return false;
  }
  const Instruction& branch = *flow[join.dominator].terminator;
  return branch.is(spv::OpBranchConditional) && contains(branch.operand(0), depth);
}

bool WorkgroupUniformValues::holds_uniform_data(const Instruction& variable) const {
  switch (variable.operand(0)) {
    case spv::StorageClassPushConstant:
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassTaskPayloadWorkgroupEXT: return true;
    case spv::StorageClassInput: {
      const Word built_in =
          module_.annotations().value(variable.id(), spv::DecorationBuiltIn).value_or(spv::BuiltInMax);
      return built_in == spv::BuiltInWorkgroupId || built_in == spv::BuiltInNumWorkgroups ||
             built_in == spv::BuiltInDrawIndex;
    }
    default: return false;
  }
}

}  // namespace spvguard
