// Takes a shift's amount modulo the value's width, as WGSL does. SPIR-V leaves a shift by the width or more undefined.
//
//     x << n    becomes    x << (n & 31)
#include "core/passes/fixes/support/numbers.h"
#include "core/passes/fixes/support/spec_constant_ops.h"

namespace spvguard::fixes {
namespace {

constexpr std::array<Word, 3> kShifts{spv::OpShiftLeftLogical, spv::OpShiftRightLogical, spv::OpShiftRightArithmetic};

bool is_below(const Module& module, Id amount, Word width) {
  const auto is_small = [&](Id id) { return all_integers(module, id, [&](uint64_t value) { return value < width; }); };
  const Instruction& source = module.definition(amount);
  return is_small(amount) ||
         (source.is(spv::OpBitwiseAnd) && (is_small(source.operand(0)) || is_small(source.operand(1))));
}

Id modulo(Builder& b, Id amount, Word width) { return b.binary(spv::OpBitwiseAnd, amount, b.splat(amount, width - 1)); }

}  // namespace

void fix_shift_range(PassContext& context) {
  Module& module = context.module;
  for (Instruction& shift : only_scalars_and_vectors(context, module.find(WordSpan(kShifts)))) {
    const Id amount = shift.operand(1);
    const Word width = module.type(shift.type()).width();
    if (is_below(module, amount, width)) continue;
    Builder b{module, before(shift)};
    shift.set_operand(1, modulo(b, amount, width));
    context.count_changes();
  }
  for (Instruction& shift : only_scalars_and_vectors(context, find_spec_constant_ops(module, WordSpan(kShifts)))) {
    const Id amount = shift.operand(2);
    const Word width = module.type(shift.type()).width();
    if (is_below(module, amount, width)) continue;
    shift.set_operand(2, build_spec_constant_ops(module, shift, [&](Builder& b) { return modulo(b, amount, width); }));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
