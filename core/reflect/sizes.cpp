// Measures types by their explicit layout, or else by the storage buffer rules.
#include "core/reflect/sizes.h"

#include <algorithm>

namespace spvguard {
namespace {

using Size = std::optional<uint64_t>;

// Leaves room to add offsets and to round up without overflow.
constexpr uint64_t kLargestSize = uint64_t{1} << 62;
constexpr uint64_t kAddressBytes = 8, kBooleanBytes = 4;

Size times(Size a, Size b) {
  if (!a || !b || (*a != 0 && *b > kLargestSize / *a)) return std::nullopt;
  return *a * *b;
}

uint64_t round_up(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

Size scalar_size(Type type) {
  if (type.is_pointer()) return kAddressBytes;
  if (type.is_bool()) return kBooleanBytes;
  return type.is_scalar() ? Size(std::max<uint32_t>(type.width() / 8, 1)) : std::nullopt;
}

}  // namespace

void LayoutSizes::measure_all() {
  for (const Section section : {Section::Globals, Section::Functions}) {
    for (const Instruction& type : module_.section(section)) {
      if (type.is(spv::OpTypeStruct)) of_block({module_, type});
      if (type.is(spv::OpTypeStruct, spv::OpTypeArray, spv::OpTypeMatrix, newer::OpTypeVectorIdEXT)) {
        default_extent({module_, type});
      }
    }
  }
}

Size LayoutSizes::length(Type type) const {
  if (type.is(spv::OpTypeRuntimeArray)) return 0;
  return type.is(spv::OpTypeVector, spv::OpTypeMatrix) ? type.length() : defaults_[type.declaration().operand(1)];
}

Size LayoutSizes::of_block(Type block) {
  if (const auto known = blocks_.find(block); known != blocks_.end()) return known->second;
  Size end = block.is_struct() ? Size(0) : std::nullopt;
  for (Word member = 0; end && member < *block.length(); ++member) {
    const Size offset = module_.annotations().member_value(block, member, spv::DecorationOffset);
    const Size size = times(of_member(block, member), 1);
    end = offset && size ? Size(std::max(*end, *offset + *size)) : std::nullopt;
  }
  return blocks_[block] = end;
}

Size LayoutSizes::of_member(Type structure, Word member) {
  const Annotations& annotations = module_.annotations();
  const Type type = structure.member(member);
  if (type.is_struct()) return of_block(type);
  if (type.is(spv::OpTypeRuntimeArray)) return 0;
  if (type.is_array()) return times(annotations.value(type, spv::DecorationArrayStride), length(type));
  if (type.is(spv::OpTypeMatrix)) {
    const bool by_rows = annotations.member_has(structure, member, spv::DecorationRowMajor);
    return times(annotations.member_value(structure, member, spv::DecorationMatrixStride),
                 by_rows ? type.element().length() : type.length());
  }
  return times(scalar_size(type.scalar()), type.components());
}

Size LayoutSizes::of_workgroup(std::span<const Type> variables) {
  uint64_t shared = 0;
  std::vector<Type> separate;
  for (const Type type : variables) {
    if (!type.is_block()) {
      separate.push_back(type);
      continue;
    }
    const Size size = of_block(type);
    if (!size) return std::nullopt;
    shared = std::max(shared, *size);
  }
  const std::optional<Extent> rest = in_sequence(separate);
  return rest ? Size(shared + rest->size) : std::nullopt;
}

std::optional<LayoutSizes::Extent> LayoutSizes::default_extent(Type type) {
  if (const auto known = default_extents_.find(type); known != default_extents_.end()) return known->second;
  const std::optional<Extent> extent = compute_default_extent(type);
  return default_extents_[type] = extent;
}

std::optional<LayoutSizes::Extent> LayoutSizes::compute_default_extent(Type type) {
  if (type.is_struct()) {
    std::vector<Type> members;
    for (const Id member : type.declaration().operands()) members.push_back(module_.type(member));
    const std::optional<Extent> all = in_sequence(members);
    return all ? std::optional(Extent{round_up(all->size, all->alignment), all->alignment}) : std::nullopt;
  }
  if (type.is(spv::OpTypeArray, spv::OpTypeMatrix, newer::OpTypeVectorIdEXT)) {
    const std::optional<Extent> element = default_extent(type.element());
    const Size size = element ? times(round_up(element->size, element->alignment), length(type)) : std::nullopt;
    return size ? std::optional(Extent{*size, element->alignment}) : std::nullopt;
  }
  const Size scalar = scalar_size(type.scalar());
  if (!scalar) return std::nullopt;
  return Extent{*scalar * type.components(), *scalar * (type.components() == 3 ? 4 : type.components())};
}

std::optional<LayoutSizes::Extent> LayoutSizes::in_sequence(std::span<const Type> types) {
  Extent all;
  for (const Type type : types) {
    const std::optional<Extent> next = default_extent(type);
    if (!next || all.size > kLargestSize) return std::nullopt;
    all = {round_up(all.size, next->alignment) + next->size, std::max(all.alignment, next->alignment)};
  }
  return all.size > kLargestSize ? std::nullopt : std::optional(all);
}

}  // namespace spvguard
