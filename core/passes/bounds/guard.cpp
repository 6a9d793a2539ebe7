// Builds a guard's select, and the code that counts its failed checks.
#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

void Conditions::add(Builder& b, const Conditions& other) {
  b.module().budget().spend(other.counted.size() * sizeof(Check));
  predicate = b.logical_and(predicate, other.predicate);
  for (const Check& check : other.counted) counted.emplace_back(check).site.ordinal += index_count;
  index_count += other.index_count;
  counted_are_in_predicate &= other.counted_are_in_predicate;
}

Operation operation_of(const Module& module, const Instruction& access) {
  const bool was_promoted =
      access.is(spv::OpAtomicLoad, spv::OpAtomicStore) && module.original_op(access) != access.op();
  if (access.kind() == Kind::Atomic && !was_promoted) return Operation::Atomic;
  return access.type() ? Operation::Read : Operation::Write;
}

Guard::Guard(PassContext& context, Builder& builder, const Instruction& access, Operation operation)
    : b(builder),
      context_(context),
      offset_(access.offset()),
      operation_(access.kind() == Kind::Atomic ? operation_of(context.module, access) : operation) {}

Id Guard::select(Id value, Id otherwise) {
  count_any_failures();
  if (!conditions.predicate) return value;
  const Type type = b.type_of(value);
  if (type.is_storage_only() && !otherwise) {
    const Type wide = b.widened_type(type);
    return b.convert(type, b.select(conditions.predicate, b.convert(wide, value), b.null(wide)));
  }
  if (!otherwise) otherwise = zero_of(b, type);
  if (is_selectable(type)) return b.select(conditions.predicate, value, otherwise);
  return b.emit_if(
      conditions.predicate, [&] { return value; }, [&] { return otherwise; });
}

void Guard::count_any_failures() {
  if (conditions.counted.empty()) return;
  Id all_pass = 0;
  for (const Check& check : conditions.counted) all_pass = b.logical_and(all_pass, check.in_bounds);
  b.emit_if(b.unary(spv::OpLogicalNot, all_pass), [&] { count_each_failure(); });
}

// Call this only in code that runs when at least one check has failed.
void Guard::count_each_failure() {
  for (Check& check : conditions.counted) {
    check.site.operation = operation_;
    check.site.offset = offset_;
    const Id failed = b.logical_and(b.unary(spv::OpLogicalNot, check.in_bounds), check.count_only_if);
    context_.reporter.count(b, std::move(check.site), failed, check.index, check.length);
  }
  conditions.counted.clear();
}

void replace_access(Builder& b, Instruction& access, Id value) {
  if (value) {
    b.replace_without_copy(access, value);
  } else {
    b.module().remove(access);
  }
}

Id widen(Builder& b, Id value, uint32_t width) {
  const Type type = b.type_of(value);
  return type.width() >= width ? value : b.convert(b.int_type(width, type.is_signed()), value);
}

}  // namespace spvguard::bounds
