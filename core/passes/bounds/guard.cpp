#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

void Conditions::add(Builder& b, const Conditions& other) {
  b.module().budget().spend(other.counted.size() * sizeof(Check));
  gate = b.both(gate, other.gate);
  for (const Check& check : other.counted) counted.emplace_back(check).site.ordinal += indices;
  indices += other.indices;
  all_counted_gate &= other.all_counted_gate;
}

Guard::Guard(PassContext& context, Builder& builder, const Instruction& access, Operation operation)
    : b(builder), context_(context), offset_(access.offset()), operation_(operation) {
  // A promoted access is reported as its author wrote it.
  if (access.is(spv::OpAtomicLoad, spv::OpAtomicStore) && context.module.original_op(access) != access.op()) {
    operation_ = access.is(spv::OpAtomicLoad) ? Operation::Read : Operation::Write;
  }
}

Id Guard::select(Id value, Id otherwise) {
  count_only();
  if (!conditions.gate) return value;
  const Type type = b.type_of(value);
  if (!otherwise) otherwise = b.null(type);
  if (is_selectable(type)) return b.select(conditions.gate, value, otherwise);
  return b.guard(
      conditions.gate, [&] { return value; }, [&] { return otherwise; });
}

void Guard::count_only() {
  if (conditions.counted.empty()) return;
  Id all_pass = 0;
  for (const Check& check : conditions.counted) all_pass = b.both(all_pass, check.in_bounds);
  b.guard(b.unary(spv::OpLogicalNot, all_pass), [&] { count_failures(); });
}

// For where at least one of the checks has failed.
void Guard::count_failures() {
  for (Check& check : conditions.counted) {
    check.site.operation = operation_;
    check.site.offset = offset_;
    const Id failed = b.both(b.unary(spv::OpLogicalNot, check.in_bounds), check.moot_unless);
    context_.reporter.count(b, std::move(check.site), failed, check.index, check.length);
  }
  conditions.counted.clear();
}

void substitute(Builder& b, Instruction& access, Id value) {
  if (value) {
    b.take_over(access, value);
  } else {
    b.module().remove(access);
  }
}

Id widen(Builder& b, Id value, uint32_t width) {
  const Type type = b.type_of(value);
  return type.width() >= width ? value : b.convert(b.int_type(width, type.is_signed()), value);
}

}  // namespace spvguard::bounds
