// Reads an image type's dimension and format.
#include "core/analysis/image_operands.h"

namespace spvguard {
namespace {

constexpr size_t kDim = 1, kArrayed = 3, kFormat = 6;

const Instruction* image_type(const Module& module, Id image) {
  Type type = module.type_of(image);
  if (type.is(spv::OpTypePointer)) type = type.pointee();
  if (type.is(spv::OpTypeSampledImage)) type = type.element();
  return type.is(spv::OpTypeImage) ? &type.declaration() : nullptr;
}

}  // namespace

uint32_t axes_of(const Module& module, Id image) {
  const Instruction* type = image_type(module, image);
  const Word dim = type ? type->operand(kDim) : Word{spv::Dim2D};
  return dim == spv::Dim1D || dim == spv::DimBuffer ? 1 : dim == spv::Dim3D || dim == spv::DimCube ? 3 : 2;
}

std::optional<uint32_t> used_coordinates(const Module& module, const Instruction& instruction) {
  const auto is_between = [&](Op first, Op last) { return instruction.op() >= first && instruction.op() <= last; };
  const bool is_query = instruction.is(spv::OpImageQueryLod);
  const bool has_coordinate = is_between(spv::OpImageSampleImplicitLod, spv::OpImageWrite) || is_query ||
                              is_between(spv::OpImageSparseSampleImplicitLod, spv::OpImageSparseDrefGather) ||
                              instruction.is(spv::OpImageSparseRead, spv::OpImageTexelPointer);
  const Instruction* type = has_coordinate ? image_type(module, instruction.operand(0)) : nullptr;
  if (!type) return std::nullopt;
  const Word dim = type->operand(kDim);
  // A cube's texel has its face and layer in one number.
  const bool has_layer = type->operand(kArrayed) != 0 && !is_query &&
                         (dim != spv::DimCube || !module.type_of(instruction.operand(1)).scalar().is_int());
  return axes_of(module, instruction.operand(0)) +
         (has_layer || is_between(spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjDrefExplicitLod) ? 1 : 0);
}

std::optional<uint32_t> texel_components(const Module& module, Id image) {
  const Instruction* type = image_type(module, image);
  switch (type ? type->operand(kFormat) : Word{spv::ImageFormatUnknown}) {
    case spv::ImageFormatUnknown: return std::nullopt;
    case spv::ImageFormatR32f:
    case spv::ImageFormatR16f:
    case spv::ImageFormatR16:
    case spv::ImageFormatR8:
    case spv::ImageFormatR16Snorm:
    case spv::ImageFormatR8Snorm:
    case spv::ImageFormatR32i:
    case spv::ImageFormatR16i:
    case spv::ImageFormatR8i:
    case spv::ImageFormatR32ui:
    case spv::ImageFormatR16ui:
    case spv::ImageFormatR8ui:
    case spv::ImageFormatR64ui:
    case spv::ImageFormatR64i: return 1;
    case spv::ImageFormatRg32f:
    case spv::ImageFormatRg16f:
    case spv::ImageFormatRg16:
    case spv::ImageFormatRg8:
    case spv::ImageFormatRg16Snorm:
    case spv::ImageFormatRg8Snorm:
    case spv::ImageFormatRg32i:
    case spv::ImageFormatRg16i:
    case spv::ImageFormatRg8i:
    case spv::ImageFormatRg32ui:
    case spv::ImageFormatRg16ui:
    case spv::ImageFormatRg8ui: return 2;
    case spv::ImageFormatR11fG11fB10f: return 3;
    default: return 4;
  }
}

}  // namespace spvguard
