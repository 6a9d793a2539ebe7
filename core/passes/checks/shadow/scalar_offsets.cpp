// Adds up the steps of a path.
#include "core/passes/checks/shadow/scalar_offsets.h"

namespace spvguard::checks {

Id ScalarOffset::build(Builder& b, uint32_t unit) const {
  Id sum = b.u32(fixed / unit);
  for (const Term& term : terms) {
    const Id index = b.convert(b.uint_type(), term.index);
    sum = b.binary(spv::OpIAdd, sum,
                   term.stride == unit ? index : b.binary(spv::OpIMul, index, b.u32(term.stride / unit)));
  }
  return sum;
}

Id ScalarOffset::build_in_range(Builder& b) const {
  Id all = 0;
  for (const Term& term : terms) {
    // A runtime array's offset must at least not wrap.
    const Id end = b.u32(term.length.value_or(INT32_MAX / std::max(term.stride, 1U)));
    all = b.logical_and(all, b.compare(spv::OpULessThan, b.convert(b.uint_type(), term.index), end));
  }
  return all;
}

std::optional<ScalarOffset> scalar_offset(const Module& module, TypeSizes& sizes, const Path& path, uint32_t skipped) {
  ScalarOffset offset;
  for (const Step* step = path.last; step && step->depth > skipped; step = step->previous) {
    module.budget().spend(Budget::kLookUp);
    const std::optional<uint64_t> constant = module.constant_value(step->index);
    const std::optional<uint32_t> length = sizes.length(step->container);
    const bool is_fixed = constant && *constant < length.value_or(1U << 16);
    const std::optional<uint32_t> before = sizes.scalars_before(step->container, is_fixed ? *constant : 1);
    if (!before) return std::nullopt;
    if (is_fixed) offset.fixed += *before;
    if (!is_fixed) offset.terms.push_back({step->index, *before, length});
  }
  return offset;
}

}  // namespace spvguard::checks
