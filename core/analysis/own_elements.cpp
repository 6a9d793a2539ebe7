// An index tells invocations apart along an axis if it is their id there, times a small constant, plus fixed values.
#include "core/analysis/own_elements.h"

namespace spvguard {

OwnElements::OwnElements(const Module& module, const Uniformity& uniformity, const Function& function,
                         std::array<uint32_t, 3> shape)
    : module_(module), uniformity_(uniformity) {
  values_.analyze(function);
  for (uint32_t axis = 0; axis < 3; ++axis) long_axes_ |= shape[axis] > 1 ? 1U << axis : 0;
}

// Whether it is the same in every invocation, and is computed only once.
bool OwnElements::is_fixed(Id value) {
  const Id source = values_.number(value);
  const BlockNumber block = values_.block_of(source);
  return uniformity_.is_uniform(source) &&
         (block == 0 || (values_.flow().is_ordered() && values_.flow()[block].loop == 0));
}

uint32_t OwnElements::axes_of_built_in(Id pointer, std::optional<uint64_t> component) const {
  const Instruction* variable = &module_.definition(pointer);
  if (variable->is(spv::OpAccessChain, spv::OpInBoundsAccessChain) && variable->operand_count() == 2 && !component) {
    component = module_.constant_value(variable->operand(1));
    variable = &module_.definition(variable->operand(0));
  }
  switch (module_.annotations().value(variable->id(), spv::DecorationBuiltIn).value_or(spv::BuiltInMax)) {
    case spv::BuiltInLocalInvocationIndex: return long_axes_;
    case spv::BuiltInLocalInvocationId:
    case spv::BuiltInGlobalInvocationId: return component.value_or(3) < 3 ? 1U << component.value_or(0) : 0;
    default: return 0;
  }
}

uint32_t OwnElements::axes_of(Id value, int depth) {
  // Three factors below 128 cannot make two of 2048 ids wrap to one value.
  constexpr int kMostSteps = 3;
  constexpr uint64_t kLargestFactor = 127;
  if (!is_int32(module_.type_of(value))) return 0;
  const Instruction& source = module_.definition(values_.number(value));
  if (source.is(spv::OpLoad)) return axes_of_built_in(source.operand(0), std::nullopt);
  if (source.is(spv::OpCompositeExtract)) {
    const Instruction& vector = module_.definition(source.operand(0));
    return vector.is(spv::OpLoad) ? axes_of_built_in(vector.operand(0), source.operand(1)) : 0;
  }
  if (!source.is(spv::OpIAdd, spv::OpISub, spv::OpIMul) || depth == kMostSteps) return 0;
  for (const size_t side : {0U, 1U}) {
    const Id other = source.operand(1 - side);
    if (source.is(spv::OpIMul) ? module_.constant_value(other).value_or(0) - 1 < kLargestFactor : is_fixed(other))
      return axes_of(source.operand(side), depth + 1);
  }
  return 0;
}

Words OwnElements::key_of(const Path& path) {
  std::vector<const Step*> steps;
  path.gather_steps(steps);
  module_.budget().spend(steps.size() * Budget::kLookUp);
  Words key;
  uint32_t axes = 0;
  // Where invocations differ in one index, any other may be what it likes.
  for (const Step* step : steps) {
    const uint32_t more = axes_of(step->index, 0) & long_axes_;
    const bool is_member = step->container.is_struct();
    key.push_back(more || is_member ? values_.number(step->index) : 0);
    axes |= more;
    if (axes == long_axes_) return key;
  }
  return {};
}

}  // namespace spvguard
