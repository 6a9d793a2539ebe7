// Defines the late functions, and prepares a module for the sanitizer.
#include "core/passes/checks/shadow/sanitizer_context.h"

#include "core/passes/lowering.h"

namespace spvguard::checks {

Id SanitizerContext::late_function(Id result_type, size_t parameters, Body body) {
  return late_functions_.emplace_back(LateFunction{module.new_id(), result_type, parameters, std::move(body)}).id;
}

void SanitizerContext::define_late_functions() {
  Declarations declare(module);
  for (const LateFunction& late : late_functions_) {
    Words parameters(late.parameters, declare.uint_type());
    const Function& function = module.add_function(late.result_type, spv::FunctionControlMaskNone,
                                                   declare.function_type(late.result_type, parameters), late.id);
    Builder b{module, {function.end}};
    for (Id& parameter : parameters) parameter = b.emit(spv::OpFunctionParameter, b.uint_type(), {});
    b.emit(spv::OpLabel, 0, {});
    const Id result = late.body(b, function, parameters);
    result ? b.emit_void(spv::OpReturnValue, {result}) : b.emit_void(spv::OpReturn, {});
  }
}

void lower_hidden_accesses(Module& module) {
  for (Instruction& instruction : module.find({spv::OpCopyMemory, spv::OpExtInst})) {
    if (instruction.is(spv::OpCopyMemory)) {
      if (module.type_of(instruction.operand(0)).is(spv::OpTypePointer)) lower_copy(module, instruction);
    } else if (stores_second_result(module, instruction) &&
               module.type_of(instruction.operand(3)).is(spv::OpTypePointer)) {
      lower_second_result(module, instruction);
    }
  }
}

bool is_from_input(const Module& module, const Function& function) {
  return function.entry_block() && module.original_op(*function.entry_block()) == spv::OpLabel;
}

}  // namespace spvguard::checks
