// Follows the pointers to a built-in, and rewrites the values that go through them.
#include "core/passes/fixes/support/built_in_accesses.h"

#include "core/ir/operands.h"
#include "core/passes/lowering.h"

namespace spvguard::fixes {

BuiltInAccesses::BuiltInAccesses(Module& module, const std::vector<BuiltIn>& built_ins, Word component)
    : module_(module), component_(component) {
  if (built_ins.empty()) return;
  for (const auto& [variable, member] : built_ins) {
    pointers_[variable] = {member.value_or(0)};
    for (const Id initializer : module.definition(variable).operands(1)) {
      if (!module.definition(initializer).is(spv::OpConstantNull)) obstacle_ = "the built-in has an initializer";
    }
  }
  for (Instruction& instruction : module.section(Section::Functions)) visit(instruction);
}

// Chains and copies are all that needs following. SPIR-V lets no call, phi or select take a pointer to an input or an
// output.
void BuiltInAccesses::visit(Instruction& instruction) {
  if (module_.is_debug(instruction)) return;
  for_each_id_operand(module_, instruction, [&](size_t operand) {
    const auto found = pointers_.find(instruction.operand(operand));
    if (found == pointers_.end()) return;
    if (instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject)) {
      follow_chain(instruction, found->second);
    } else if (instruction.is(spv::OpLoad, spv::OpStore, spv::OpCopyMemory) ||
               stores_second_result(module_, instruction)) {
      note_access(instruction, found->first);
    } else {
      obstacle_ = "the built-in is used by an instruction other than a load or a store";
    }
  });
}

void BuiltInAccesses::follow_chain(const Instruction& chain, BuiltInPointer pointer) {
  Type type = module_.type_of(chain.operand(0)).pointee();
  for (const Id index : chain.operands(1)) {
    const std::optional<uint64_t> constant = module_.constant_value(index);
    if (type.is_struct() && constant != pointer.member) return;
    if (type.is_vector() && constant && constant != component_) return;
    if (type.is_vector() && !constant) pointer.component = index;
    type = type.child(constant.value_or(0));
  }
  pointers_[chain.id()] = pointer;
}

void BuiltInAccesses::note_access(Instruction& access, Id pointer) {
  for (Type type = module_.type_of(pointer).pointee(); type.is_array(); type = type.element()) {
    if (type.length()) continue;
    obstacle_ = "a whole array of the built-in is accessed, and specialization decides its length";
    return;
  }
  if (accesses_.empty() || &accesses_.back().get() != &access) accesses_.emplace_back(access);
}

size_t BuiltInAccesses::change(const Change& on_store, const Change& on_load) {
  size_t changes = 0;
  const auto change_load = [&](Instruction& load) {
    const auto found = pointers_.find(load.operand(0));
    if (!on_load || found == pointers_.end()) return;
    Builder b{module_, before(load)};
    b.replace(load, changed(b, b.copy(load), found->second, on_load));
    ++changes;
  };
  const auto change_store = [&](Instruction& store) {
    const auto found = pointers_.find(store.operand(0));
    if (found == pointers_.end()) return;
    Builder b{module_, before(store)};
    const Id value = changed(b, store.operand(1), found->second, on_store);
    if (value != store.operand(1)) ++changes;
    store.set_operand(1, value);
  };
  for (Instruction& access : accesses_) {
    if (access.is(spv::OpCopyMemory) && (on_load || pointers_.contains(access.operand(0)))) {
      change_load(lower_copy(module_, access).load);
    }
    if (stores_second_result(module_, access)) change_store(lower_second_result(module_, access));
    if (access.is(spv::OpStore)) change_store(access);
    if (access.is(spv::OpLoad)) change_load(access);
  }
  return changes;
}

Id BuiltInAccesses::changed(Builder& b, Id value, BuiltInPointer pointer, const Change& change) const {
  const Type type = b.type_of(value);
  if (type.is_scalar()) {
    const Id result = change(b, value);
    if (!pointer.component) return result;
    return b.select(b.compare(spv::OpIEqual, pointer.component, b.splat(pointer.component, component_)), result, value);
  }
  const Budget::DepthGuard depth_guard(module_.budget());
  const Word first = type.is_array() ? 0 : type.is_struct() ? pointer.member : component_;
  const uint64_t end = type.is_array() ? type.length().value_or(0) : first + uint64_t{1};
  for (Word index = first; index < end; ++index) {
    const Id part = changed(b, b.extract(value, index), pointer, change);
    value = b.emit(spv::OpCompositeInsert, type, {part, value, index});
  }
  return value;
}

}  // namespace spvguard::fixes
