// Adds up a type's offsets and strides.
#include "core/analysis/access_extents.h"

#include <algorithm>

namespace spvguard {
namespace {

// Far more than any one access touches. It keeps the arithmetic from wrapping.
constexpr uint64_t kMaxBytes = UINT32_MAX;

std::optional<Extent> repeated(std::optional<Extent> element, uint64_t count, uint64_t stride) {
  if (!element || count == 0 || count > kMaxBytes || stride == 0) return std::nullopt;
  element->bytes += (count - 1) * stride;
  return element->bytes <= kMaxBytes ? element : std::nullopt;
}

}  // namespace

AccessExtents::MatrixLayout AccessExtents::layout_of(Type structure, Word member) const {
  const Annotations& annotations = module_.annotations();
  return {annotations.member_value(structure, member, spv::DecorationMatrixStride).value_or(0),
          annotations.member_has(structure, member, spv::DecorationRowMajor)};
}

// Of the nearest struct member at or before the step.
AccessExtents::MatrixLayout AccessExtents::layout_at(const Step* step) const {
  while (step && !step->container.is_struct()) step = step->previous;
  return step ? layout_of(step->container, static_cast<Word>(module_.constant_value(step->index).value_or(0)))
              : MatrixLayout{};
}

Word AccessExtents::stride_of(const Step& step) const {
  if (step.container.is_array())
    return module_.annotations().value(step.container, spv::DecorationArrayStride).value_or(0);
  const MatrixLayout layout = layout_at(&step);
  if (step.container.is(spv::OpTypeMatrix))
    return layout.row_major ? step.container.element().width() / 8 : layout.stride;
  if (!step.container.is_vector()) return 0;
  const bool is_column = step.previous && step.previous->container.is(spv::OpTypeMatrix);
  return is_column && layout.row_major ? layout.stride : step.container.width() / 8;
}

std::optional<Extent> AccessExtents::of(const Path& path, Type type) {
  const MatrixLayout layout = layout_at(path.last);
  // A column of a row-major matrix has one component in each row.
  if (layout.row_major && type.is_vector() && path.last->container.is(spv::OpTypeMatrix))
    return repeated(of_type(type.element(), {}), type.components(), layout.stride);
  return of_type(type, layout);
}

std::optional<Extent> AccessExtents::of_type(Type type, MatrixLayout layout) {
  const Budget::DepthGuard depth_guard(module_.budget());
  if (type.is_pointer()) return Extent{sizeof(uint64_t), sizeof(uint64_t)};
  if (type.scalar().is(spv::OpTypeInt, spv::OpTypeFloat)) {
    const uint32_t size = std::max(type.width() / 8, 1U);
    return Extent{uint64_t{size} * type.components(), size};
  }
  if (type.is(spv::OpTypeMatrix)) {
    const Type column = type.element();
    const uint64_t columns = type.length().value_or(0), rows = column.components();
    const std::optional<Extent> scalar = of_type(column.scalar(), {});
    if (!scalar) return std::nullopt;
    return repeated(repeated(scalar, layout.row_major ? columns : rows, scalar->bytes),
                    layout.row_major ? rows : columns, layout.stride);
  }
  if (type.is(spv::OpTypeArray)) {
    return repeated(of_type(type.element(), layout), type.length().value_or(0),
                    module_.annotations().value(type, spv::DecorationArrayStride).value_or(0));
  }
  if (!type.is_struct()) return std::nullopt;
  if (const auto known = structs_.find(type); known != structs_.end()) return known->second;
  const std::optional<Extent> extent = of_struct(type);
  return structs_[type] = extent;
}

std::optional<Extent> AccessExtents::of_struct(Type type) {
  Extent whole{0, sizeof(uint64_t)};
  for (Word member = 0; member < type.length().value_or(0); ++member) {
    const std::optional<Word> offset = module_.annotations().member_value(type, member, spv::DecorationOffset);
    const std::optional<Extent> part = of_type(type.member(member), layout_of(type, member));
    if (!offset || !part) return std::nullopt;
    whole = {std::max(whole.bytes, *offset + part->bytes), std::min(whole.alignment, part->alignment)};
  }
  return whole.bytes != 0 && whole.bytes <= kMaxBytes ? std::optional(whole) : std::nullopt;
}

}  // namespace spvguard
