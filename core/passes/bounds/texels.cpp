// Queries an image's size, levels and samples, and compares an access's operands with them.
#include "core/passes/bounds/texels.h"

#include <bit>

#include "core/passes/bounds/site_names.h"

namespace spvguard::bounds {
namespace {

// The operands of an OpTypeImage that decide how it is addressed.
struct ImageShape {
  explicit ImageShape(Type image)
      : dim(image.declaration().operand(1)),
        arrayed(image.declaration().operand(3) != 0),
        multisampled(image.declaration().operand(4) != 0),
        sampled(image.declaration().operand(5) == 1) {}

  // Those that OpImageQuerySize gives, before the layers.
  uint32_t extents() const {
    switch (dim) {
      case spv::Dim1D:
      case spv::DimBuffer: return 1;
      case spv::Dim2D:
      case spv::DimRect:
      case spv::DimCube: return 2;
      case spv::Dim3D: return 3;
      default: return 0;
    }
  }
  // A cube's faces are addressed as layers.
  uint32_t coordinates() const { return extents() + (arrayed || dim == spv::DimCube); }
  bool has_levels() const { return sampled && !multisampled && dim != spv::DimBuffer && dim != spv::DimRect; }

  Word dim;
  bool arrayed, multisampled, sampled;
};

TexelOperands with_image_operands(const Instruction& instruction, size_t mask_position) {
  const Word mask = mask_position < instruction.operand_count() ? instruction.operand(mask_position) : 0;
  const auto position_of = [&](Word bit) -> size_t {
    if ((mask & bit) == 0) return 0;
    // Each earlier bit has one operand, but Grad has two.
    const Word earlier = mask & (bit - 1);
    return mask_position + 1 + std::popcount(earlier) + ((earlier & spv::ImageOperandsGradMask) != 0);
  };
  return {1, position_of(spv::ImageOperandsLodMask),
          std::max(position_of(spv::ImageOperandsConstOffsetMask), position_of(spv::ImageOperandsOffsetMask)),
          position_of(spv::ImageOperandsSampleMask)};
}

// False if the image is seen to be one descriptor, the same for every invocation.
bool may_be_chosen_at_run_time(const Module& module, Id image) {
  const auto [source, is_chosen] = origin_of(module, image);
  return is_chosen || !source->is(spv::OpVariable) || source->operand(0) != spv::StorageClassUniformConstant;
}

// lavapipe 26 crashes while compiling a size query on a descriptor that may not be uniform, unless it is decorated
// NonUniform. It does compile a read or write of the same descriptor. The decoration is harmless on a uniform one, so
// the query gets a decorated copy.
Id image_to_query(PassContext& context, Builder& b, Id image) {
  Module& module = context.module;
  const bool may_decorate = context.options.descriptor_indexing || module.version() >= spirv_version(1, 5) ||
                            module.has_capability(spv::CapabilityShaderNonUniform);
  if (!may_decorate || module.annotations().has(image, spv::DecorationNonUniform) ||
      !may_be_chosen_at_run_time(module, image)) {
    return image;
  }
  if (!module.has_capability(spv::CapabilityShaderNonUniform)) {
    module.require_capability(spv::CapabilityShaderNonUniform);
    module.require_extension("SPV_EXT_descriptor_indexing", spirv_version(1, 5));
  }
  const Id marked = b.unary(spv::OpCopyObject, image);
  module.annotations().add(marked, spv::DecorationNonUniform);
  return marked;
}

class TexelChecker {
 public:
  TexelChecker(Guard& guard, Policy policy, Id image) : guard_(guard), b(guard.b), policy_(policy), image_(image) {}

  // Adds the check, and gives the index for the access to use: a clamped one under Policy::Clamp.
  Id check(Axis axis, Id index, Id length) {
    index = widen(b, index);
    length = widen(b, length, b.type_of(index).width());
    if (policy_ != Policy::Clamp || guard_.reports()) {
      in_bounds_ = b.compare(spv::OpULessThan, index, length);
      guard_.add_check(
          policy_, in_bounds_, index, length, [&] { return site(axis); }, level_in_bounds_);
    }
    if (policy_ != Policy::Clamp) return index;
    // A null descriptor's size is zero. Then the index stays as it is, which such a descriptor allows.
    return b.glsl(GLSLstd450UMin, b.type_of(index), {index, b.binary(spv::OpISub, length, b.splat(length, 1))});
  }

  // Gives the level to ask the size of, which must be one that the image has.
  Id check_level(Id& level) {
    level = check(Axis::Level, level, b.emit(spv::OpImageQueryLevels, b.uint_type(), {image_}));
    if (policy_ == Policy::Clamp) return level;
    level_in_bounds_ = in_bounds_;
    return b.select(in_bounds_, level, b.splat(level, 0));
  }

  Id check_coordinates(const ImageShape& shape, Id coordinate, Id offset, Id level) {
    const Type size_type = b.vector_type(b.uint_type(), shape.extents() + shape.arrayed);
    const Id size = shape.has_levels() ? b.emit(spv::OpImageQuerySizeLod, size_type, {image_, level})
                                       : b.emit(spv::OpImageQuerySize, size_type, {image_});
    Words clamped;
    for (uint32_t axis = 0; axis < shape.coordinates(); ++axis) {
      const bool is_layer = axis == shape.extents();
      Id length = axis < size_type.components() ? component(size, axis) : b.u32(1);
      if (is_layer && shape.dim == spv::DimCube) length = b.binary(spv::OpIMul, length, b.u32(6));

      Id index = widen(b, component(coordinate, axis));
      const Id shift = offset && !is_layer ? b.convert(b.type_of(index), component(offset, axis)) : 0;
      if (shift) index = b.binary(spv::OpIAdd, index, shift);
      index = check(is_layer ? Axis::Layer : static_cast<Axis>(static_cast<uint32_t>(Axis::X) + axis), index, length);
      if (policy_ == Policy::Clamp) clamped.push_back(shift ? b.binary(spv::OpISub, index, shift) : index);
    }
    if (clamped.empty()) return coordinate;
    return clamped.size() == 1 ? clamped[0]
                               : b.construct(b.vector_type(b.type_of(clamped[0]), shape.coordinates()), clamped);
  }

 private:
  Id component(Id value, uint32_t axis) { return b.type_of(value).is_vector() ? b.extract(value, axis) : value; }

  Site site(Axis axis) {
    Site found = site_of_value(b.module(), image_);
    found.ordinal = sites_++;
    found.memory = MemoryClass::Image;
    found.axis = axis;
    return found;
  }

  Guard& guard_;
  Builder& b;
  Policy policy_;
  Id image_;
  Id in_bounds_ = 0, level_in_bounds_ = 0;
  uint32_t sites_ = 0;
};

}  // namespace

std::optional<TexelOperands> texel_operands(const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::OpImageFetch:
    case spv::OpImageSparseFetch:
    case spv::OpImageRead:
    case spv::OpImageSparseRead: return with_image_operands(instruction, 2);
    case spv::OpImageWrite: return with_image_operands(instruction, 3);
    case spv::OpImageTexelPointer: return TexelOperands{.coordinate = 1, .sample = 2};
    case newer::OpUntypedImageTexelPointerEXT: return TexelOperands{.coordinate = 2, .sample = 3};
    default: return std::nullopt;
  }
}

TexelPlan plan_texel(const PassContext& context, Type image, const Instruction& instruction,
                     const TexelOperands& positions) {
  const Module& module = context.module;
  if (!image.is(spv::OpTypeImage)) return {Policy::Off, AccessStatus::unprotected(Remark::UnsizedImage)};
  const ImageShape shape(image);
  // An input attachment is read at the fragment's own position, so only its sample can be out of bounds.
  const bool has_sample =
      positions.sample && module.constant_value(instruction.operand(positions.sample)) != uint64_t{0};
  if (shape.dim == spv::DimSubpassData && !has_sample) return {};

  const LeftToDriver& left = context.options.left_to_driver;
  const bool has_level = positions.level && module.constant_value(instruction.operand(positions.level)) != uint64_t{0};
  const uint32_t index_count = has_level + shape.coordinates() + (shape.multisampled && has_sample);
  Policy policy = context.options.bounds[MemoryClass::Image];
  if (policy == Policy::Off) return {policy, AccessStatus::unprotected(Remark::BoundsOff), index_count};
  if (shape.dim == spv::DimBuffer ? left.texel_buffers : left.images) policy = Policy::Driver;

  // Vulkan lets a shader ask the size of a level of a sampled image only.
  const Type coordinate = module.type_of(instruction.operand(positions.coordinate));
  const bool can_ask = shape.extents() != 0 && (!has_level || shape.has_levels()) && coordinate.scalar().is_int() &&
                       coordinate.components() >= shape.coordinates();
  if (policy == Policy::Driver) {
    return {policy,
            {.level = AccessStatus::Level::LeftToDriver, .needs_rewrite = can_ask && context.reporter.enabled()},
            index_count};
  }
  if (!can_ask) return {Policy::Off, AccessStatus::unprotected(Remark::UnsizedImage), index_count};
  return {policy,
          {.level = AccessStatus::Level::Guarded, .needs_rewrite = true, .has_zero_policy = policy == Policy::Zero},
          index_count};
}

Words check_texel(PassContext& context, Guard& guard, Policy policy, Id image, const Instruction& instruction,
                  const TexelOperands& positions) {
  Builder& b = guard.b;
  b.module().require_capability(spv::CapabilityImageQuery);
  const ImageShape shape(b.type_of(image));
  Words operands(instruction.operands().begin(), instruction.operands().end());
  // Every image has a level and a sample numbered zero.
  const auto may_be_bad = [&](size_t position) {
    return position && b.module().constant_value(instruction.operand(position)) != uint64_t{0};
  };

  image = image_to_query(context, b, image);
  TexelChecker checker(guard, policy, image);
  const Id level = may_be_bad(positions.level) ? checker.check_level(operands[positions.level]) : b.u32(0);
  const Id offset = positions.offset ? instruction.operand(positions.offset) : 0;
  operands[positions.coordinate] = checker.check_coordinates(shape, operands[positions.coordinate], offset, level);
  if (shape.multisampled && may_be_bad(positions.sample)) {
    const Id samples = b.emit(spv::OpImageQuerySamples, b.uint_type(), {image});
    operands[positions.sample] = checker.check(Axis::Sample, operands[positions.sample], samples);
  }
  return operands;
}

}  // namespace spvguard::bounds
