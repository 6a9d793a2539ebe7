// Finds and builds OpSpecConstantOp instructions.
#include "core/passes/fixes/support/spec_constant_ops.h"

#include <algorithm>

#include "core/ir/operands.h"

namespace spvguard::fixes {
namespace {

// Moves a numeric type or an ordinary constant to the start of the declarations, together with those that it is made
// of. A valid module needs three levels at most: a vector, its scalar and their type. `depth` stops the walk in an
// invalid one.
void declare_first(Module& module, Id id, int depth = 3) {
  Instruction& declaration = module.definition(id);
  if (depth == 0 || declaration.is(spv::OpSpecConstant, spv::OpSpecConstantComposite, spv::OpSpecConstantOp)) return;
  module.move(declaration, *module.section(Section::Globals).begin());
  for_each_id_operand(module, declaration,
                      [&](size_t operand) { declare_first(module, declaration.operand(operand), depth - 1); });
  if (declaration.type()) declare_first(module, declaration.type(), depth - 1);
}

}  // namespace

Instructions find_spec_constant_ops(const Module& module, Operands ops) {
  Instructions found;
  if (!module.may_have(spv::OpSpecConstantOp)) return found;
  for (Instruction& constant : module.section(Section::Globals)) {
    if (constant.is(spv::OpSpecConstantOp) && std::ranges::find(ops, constant.operand(0)) != ops.end()) {
      found.emplace_back(constant);
    }
  }
  return found;
}

Id build_spec_constant_ops(Module& module, Instruction& user, const std::function<Id(Builder&)>& build) {
  const Instruction& last_before = user.previous();
  Builder b{module, {&user}};
  const Id result = build(b);
  for (Instruction& step : InstructionRange(last_before.next(), user)) {
    for (const Id operand : step.operands()) declare_first(module, operand);
    declare_first(module, step.type());
    module.replace(step, spv::OpSpecConstantOp, {step.op()}, step.operands());
  }
  return result;
}

}  // namespace spvguard::fixes
