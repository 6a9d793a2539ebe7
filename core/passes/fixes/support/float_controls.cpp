// Decorates operations with NoContraction or FPFastMathMode, whichever the module allows.
#include "core/passes/fixes/support/float_controls.h"

namespace spvguard::fixes {
namespace {

// From SPV_KHR_float_controls2, which Debian 12's headers predate.
constexpr Word kCapabilityFloatControls2 = 6029;
constexpr Word kAllowContractReassocTransform = 0x70000;

}  // namespace

// Where an entry point sets default float controls, NoContraction is not allowed and FPFastMathMode takes its place.
bool forbid_contraction(Module& module, Id operation) {
  Annotations& annotations = module.annotations();
  if (annotations.has(operation, spv::DecorationNoContraction)) return false;
  const std::optional<Word> mode = annotations.value(operation, spv::DecorationFPFastMathMode);
  if (!mode && !module.has_capability(kCapabilityFloatControls2)) {
    annotations.add(operation, spv::DecorationNoContraction);
    return true;
  }
  const Word strict = mode.value_or(0) & ~(kAllowContractReassocTransform | spv::FPFastMathModeFastMask);
  if (mode == strict) return false;
  annotations.remove(operation, spv::DecorationFPFastMathMode);
  annotations.add(operation, spv::DecorationFPFastMathMode, {strict});
  return true;
}

Id zero_if_nan(Builder& b, Id value) {
  const Id is_nan = b.predicate(spv::OpIsNan, value);
  const Id number = b.select(is_nan, b.splat(value, 0), value);
  if (b.module().has_capability(kCapabilityFloatControls2)) {
    // The entry point's defaults may say that nothing is ever NaN.
    for (const Id step : {is_nan, number}) forbid_contraction(b.module(), step);
  }
  return number;
}

}  // namespace spvguard::fixes
