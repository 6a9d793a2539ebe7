// Spreads NonUniform backwards, from each decorated pointer to those that it is made from.
#include "core/analysis/non_uniform.h"

#include <algorithm>
#include <unordered_map>

#include "core/analysis/pointer_paths.h"

namespace spvguard {
namespace {

// The operands that a pointer is made from. A phi's labels and a select's condition are among them.
WordSpan pointer_operands(const Instruction& pointer) {
  if (const ChainOperands form = chain_operands(pointer); form.first_index) return pointer.operands(form.base).first(1);
  if (pointer.is(newer::OpRawAccessChainNV)) return pointer.operands().first(1);
  return pointer.is(spv::OpCopyObject, spv::OpPhi, spv::OpSelect) ? pointer.operands() : WordSpan{};
}

// A variable is the same for every invocation.
bool is_computed_pointer(const Module& module, Id id) {
  const Instruction* definition = module.try_definition(id);
  return definition && definition->type() && module.type(definition->type()).is_pointer() &&
         !definition->is(spv::OpVariable, newer::OpUntypedVariableKHR);
}

// What the calls pass to each pointer parameter.
std::unordered_map<Id, Words> arguments_by_parameter(const Module& module) {
  std::unordered_map<Id, std::vector<Instruction*>> parameters;
  for (const Function& function : module.functions()) parameters[function.id()] = function.parameters();
  std::unordered_map<Id, Words> arguments;
  for (const Instruction& call : module.find({spv::OpFunctionCall})) {
    const std::vector<Instruction*>& taken = parameters[call.operand(0)];
    for (size_t position = 0; position < std::min(taken.size(), call.operand_count() - 1); ++position) {
      const Id argument = call.operand(position + 1);
      if (is_computed_pointer(module, argument)) arguments[taken[position]->id()].push_back(argument);
    }
  }
  return arguments;
}

}  // namespace

NonUniformPointers::NonUniformPointers(const Module& module) : module_(module) {
  Words pending = module.annotations().ids_with(spv::DecorationNonUniform);
  if (pending.empty()) return;
  marks_.resize(module.id_bound());
  for (const Id id : pending) marks_[id] = true;
  const auto mark = [&](Id pointer) {
    if (!is_computed_pointer(module, pointer) || marks_[pointer]) return;
    marks_[pointer] = true;
    pending.push_back(pointer);
  };

  // Older compilers decorate only the index, and drivers accept that.
  for (const Instruction& chain : module.section(Section::Functions)) {
    const size_t first = chain_operands(chain).first_index;
    if (first && std::ranges::any_of(chain.operands(first), [&](Id index) { return contains(index); }))
      mark(chain.id());
  }

  std::unordered_map<Id, Words> arguments = arguments_by_parameter(module);
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (!is_computed_pointer(module, id)) continue;
    const Instruction& pointer = module.definition(id);
    std::ranges::for_each(pointer.is(spv::OpFunctionParameter) ? WordSpan(arguments[id]) : pointer_operands(pointer),
                          mark);
  }
}

}  // namespace spvguard
