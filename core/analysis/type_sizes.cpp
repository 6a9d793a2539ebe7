// Vulkan bounds the workgroup memory of a shader by the standard layout of storage buffers, unless it has a layout of
// its own.
#include "core/analysis/type_sizes.h"

#include <bit>

namespace spvguard {
namespace {

constexpr uint64_t kMostScalars = 1U << 28, kMostBytes = UINT32_MAX;

uint64_t padded(uint64_t bytes, uint64_t alignment) { return (bytes + alignment - 1) / alignment * alignment; }

}  // namespace

std::optional<uint32_t> TypeSizes::length(Type type) {
  if (const std::optional<uint64_t> fixed = type.length())
    return *fixed <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*fixed)) : std::nullopt;
  return type.is(spv::OpTypeArray) ? constants_.value_of(type.declaration().operand(1)) : std::nullopt;
}

std::optional<uint32_t> TypeSizes::scalars_before(Type container, uint64_t index) {
  if (container.is_struct()) {
    const Words& starts = sizes_of(container).member_starts;
    return index < starts.size() ? std::optional(starts[index]) : std::nullopt;
  }
  if (!container.is_array() && !container.is(spv::OpTypeVector, spv::OpTypeMatrix)) return std::nullopt;
  const std::optional<uint32_t> each = scalars(container.element());
  if (!each || index > UINT32_MAX || index * *each > UINT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(index * *each);
}

TypeSizes::Sizes TypeSizes::of_struct(Type type) {
  Sizes all{0, 0};
  for (Word member = 0; member < type.declaration().operand_count(); ++member) {
    const Sizes& part = sizes_of(type.member(member));
    if (all.scalars) all.member_starts.push_back(*all.scalars);
    all.scalars = all.scalars && part.scalars && *all.scalars + *part.scalars <= kMostScalars
                      ? std::optional(*all.scalars + *part.scalars)
                      : std::nullopt;
    all.alignment = std::max(all.alignment, part.alignment);
    const std::optional<Word> offset = module_.annotations().member_value(type, member, spv::DecorationOffset);
    // A matrix with a layout of its own is rare there, and its stride can be anything.
    const bool is_known =
        all.bytes && part.bytes && !module_.annotations().member_has(type, member, spv::DecorationMatrixStride);
    if (is_known)
      all.bytes = std::max(*all.bytes, (offset ? *offset : padded(*all.bytes, part.alignment)) + *part.bytes);
    if (!is_known || all.bytes > kMostBytes) all.bytes.reset();
  }
  if (all.bytes) all.bytes = padded(*all.bytes, all.alignment);
  return all;
}

TypeSizes::Sizes TypeSizes::of_sequence(Type type) {
  const Sizes& part = sizes_of(type.element());
  const std::optional<uint32_t> count = length(type);
  Sizes all{.alignment = part.alignment};
  if (!count || *count == 0) return all;
  if (part.scalars && uint64_t{*part.scalars} * *count <= kMostScalars) all.scalars = *part.scalars * *count;
  if (!part.bytes) return all;
  const uint64_t stride = std::max<uint64_t>(padded(*part.bytes, part.alignment),
                                             module_.annotations().value(type, spv::DecorationArrayStride).value_or(0));
  if (stride <= kMostBytes / *count) all.bytes = stride * *count;
  if (type.is_vector()) all.alignment *= std::bit_ceil(std::min(*count, 4U));
  return all;
}

const TypeSizes::Sizes& TypeSizes::sizes_of(Type type) {
  if (const auto found = known_.find(type); found != known_.end()) return found->second;
  const Budget::DepthGuard depth_guard(module_.budget());
  Sizes sizes;
  if (type.is_scalar()) {
    const uint64_t bytes = type.is_bool() ? 4 : (type.width() + 7) / 8;
    sizes = {1, bytes, bytes};
  } else if (type.is_pointer() && type.storage_class() == spv::StorageClassPhysicalStorageBuffer) {
    sizes = {1, 8, 8};
  } else if (type.is_struct()) {
    sizes = of_struct(type);
  } else if (type.is(spv::OpTypeVector, spv::OpTypeMatrix, spv::OpTypeArray)) {
    sizes = of_sequence(type);
  }
  return known_[type] = std::move(sizes);
}

}  // namespace spvguard
