// SPIR-V's names, and the few that the core needs which Debian 12's headers lack.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spvguard/words.h>

#include <spirv/unified1/spirv.hpp>
#include <stdexcept>

namespace spvguard {

using Id = Word;  // Zero is no id.
using Op = Word;  // Not spv::Op, since modules may be newer than the headers.

constexpr Word spirv_version(Word major, Word minor) { return major << 16 | minor << 8; }

// Thrown by any code that finds the module malformed or past a limit. `rewrite` and `reflect` catch it and return an
// error. So a pass can be written for valid modules and still be safe on any input.
struct BadModule : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Enumerants that are newer than the oldest headers that we build with.
namespace newer {

// Headers that do have the name must agree on its value.
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none.
#define SPVGUARD_NEWER(Enum, name, value)                        \
  inline constexpr Word name = value;                            \
  static_assert([]<typename E>(E) {                              \
    if constexpr (requires { E::name; }) return E::name == name; \
    return true;                                                 \
  }(spv::Enum{}))
// NOLINTEND(bugprone-macro-parentheses)

SPVGUARD_NEWER(Op, OpGraphEntryPointARM, 4182);
SPVGUARD_NEWER(Op, OpGraphARM, 4183);
SPVGUARD_NEWER(Op, OpGraphEndARM, 4186);
SPVGUARD_NEWER(Op, OpTypeUntypedPointerKHR, 4417);
SPVGUARD_NEWER(Op, OpUntypedVariableKHR, 4418);
SPVGUARD_NEWER(Op, OpUntypedAccessChainKHR, 4419);
SPVGUARD_NEWER(Op, OpUntypedInBoundsAccessChainKHR, 4420);
SPVGUARD_NEWER(Op, OpUntypedPtrAccessChainKHR, 4423);
SPVGUARD_NEWER(Op, OpUntypedInBoundsPtrAccessChainKHR, 4424);
SPVGUARD_NEWER(Op, OpUntypedArrayLengthKHR, 4425);
SPVGUARD_NEWER(Op, OpExtInstWithForwardRefsKHR, 4433);
SPVGUARD_NEWER(Op, OpTypeCooperativeMatrixKHR, 4456);
SPVGUARD_NEWER(Op, OpCooperativeMatrixLoadKHR, 4457);
SPVGUARD_NEWER(Op, OpCooperativeMatrixStoreKHR, 4458);
SPVGUARD_NEWER(Op, OpCooperativeMatrixLengthKHR, 4460);
SPVGUARD_NEWER(Op, OpBufferPointerEXT, 5119);
SPVGUARD_NEWER(Op, OpUntypedImageTexelPointerEXT, 5126);
SPVGUARD_NEWER(Op, OpMemberDecorateIdEXT, 5127);
SPVGUARD_NEWER(Op, OpTypeVectorIdEXT, 5288);
SPVGUARD_NEWER(Op, OpCooperativeVectorMatrixMulNV, 5289);
SPVGUARD_NEWER(Op, OpCooperativeVectorOuterProductAccumulateNV, 5290);
SPVGUARD_NEWER(Op, OpCooperativeVectorReduceSumAccumulateNV, 5291);
SPVGUARD_NEWER(Op, OpCooperativeVectorMatrixMulAddNV, 5292);
SPVGUARD_NEWER(Op, OpCooperativeVectorLoadNV, 5302);
SPVGUARD_NEWER(Op, OpCooperativeVectorStoreNV, 5303);
SPVGUARD_NEWER(Op, OpCooperativeMatrixLoadTensorNV, 5367);
SPVGUARD_NEWER(Op, OpCooperativeMatrixStoreTensorNV, 5368);
SPVGUARD_NEWER(Op, OpRawAccessChainNV, 5398);
SPVGUARD_NEWER(Capability, CapabilityGraphARM, 4191);
SPVGUARD_NEWER(Capability, CapabilityShader64BitIndexingEXT, 5426);
SPVGUARD_NEWER(ExecutionMode, ExecutionModeShader64BitIndexingEXT, 5427);

#undef SPVGUARD_NEWER

}  // namespace newer
}  // namespace spvguard
