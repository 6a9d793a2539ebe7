// Replaces the packing of four normalized floats into bytes, and their unpacking, with the arithmetic that defines
// them.
//
//     packUnorm4x8(c)    becomes    v = uvec4(roundEven(clamp(c, 0, 1) * 255)); v.x | v.y << 8 | v.z << 16 | v.w << 24
#include "core/passes/context.h"

namespace spvguard::fixes {
namespace {

constexpr Word kBytes = 4, kByteBits = 8;

struct Format {
  bool is_signed;
  int64_t lowest, scale;
};
constexpr Format kSnorm{true, -1, 127}, kUnorm{false, 0, 255};

Id byte_offsets(Builder& b, Word first, int step) {
  Words offsets;
  for (Word byte = 0; byte < kBytes; ++byte) offsets.push_back(b.u32(first + byte * step));
  return b.module().intern(spv::OpConstantComposite, b.vector_type(b.uint_type(), kBytes), offsets);
}

Id clamp(Builder& b, Id floats, Format format) {
  return b.glsl(GLSLstd450NClamp, b.type_of(floats), {floats, b.splat(floats, format.lowest), b.splat(floats, 1)});
}

// round(clamp(c, lowest, 1) * scale), with the first component in the lowest byte.
Id pack(Builder& b, Id floats, Format format) {
  const Id scale = b.splat(floats, format.scale);
  const Id scaled = b.binary(spv::OpFMul, clamp(b, floats, format), scale);
  const Id rounded = b.glsl(GLSLstd450RoundEven, b.type_of(floats), {scaled});
  const Id integers = b.emit(spv::OpConvertFToS, b.vector_type(b.uint_type(), kBytes), {rounded});
  const Id bytes = b.binary(spv::OpBitwiseAnd, integers, b.splat(integers, 0xff));
  const Id placed = b.binary(spv::OpShiftLeftLogical, bytes, byte_offsets(b, 0, kByteBits));
  Id packed = b.extract(placed, 0);
  for (Word byte = 1; byte < kBytes; ++byte) packed = b.binary(spv::OpBitwiseOr, packed, b.extract(placed, byte));
  return packed;
}

// clamp(byte / scale, lowest, 1). Each byte is moved to the top and back, which extends its sign if it has one.
Id unpack(Builder& b, Id packed, Format format) {
  constexpr Word kTop = (kBytes - 1) * kByteBits;
  const Id copies = b.replicate(packed, kBytes);
  const Id on_top = b.binary(spv::OpShiftLeftLogical, copies, byte_offsets(b, kTop, -int{kByteBits}));
  const Id bytes = b.binary(format.is_signed ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, on_top,
                            byte_offsets(b, kTop, 0));
  const Id floats = b.emit(spv::OpConvertSToF, b.vector_type(b.float_type(), kBytes), {bytes});
  return clamp(b, b.binary(spv::OpFDiv, floats, b.splat(floats, format.scale)), format);
}

}  // namespace

void fix_pack_4x8(PassContext& context) {
  Module& module = context.module;
  for (Instruction& call : module.find_glsl(
           {GLSLstd450PackSnorm4x8, GLSLstd450PackUnorm4x8, GLSLstd450UnpackSnorm4x8, GLSLstd450UnpackUnorm4x8})) {
    const Word number = call.operand(1);
    const Format format = number == GLSLstd450PackSnorm4x8 || number == GLSLstd450UnpackSnorm4x8 ? kSnorm : kUnorm;
    const bool packs = number == GLSLstd450PackSnorm4x8 || number == GLSLstd450PackUnorm4x8;
    Builder b{module, before(call)};
    const Id value = call.operand(2);
    b.replace(call, packs ? b.bitcast(call.type(), pack(b, value, format)) : unpack(b, value, format));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
