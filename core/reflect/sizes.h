// Works out how many bytes a block or a set of workgroup variables takes.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "core/reflect/defaults.h"

namespace spvguard {

// A size is nothing if a length cannot be worked out, the type has no size, or the size overflows.
class LayoutSizes {
 public:
  LayoutSizes(const Module& module, const DefaultValues& defaults) : module_(module), defaults_(defaults) {}

  // Call it first. It takes the types in order, parts before wholes, so that nothing has to recurse deeply.
  void measure_all();

  // By a block's offsets and strides, up to the end of its last member. A runtime array has no elements.
  std::optional<uint64_t> of_block(Type block);

  // Of workgroup variables of these types together. Blocks share their memory. The rest are laid out one after another
  // by the storage buffer rules with 32-bit booleans, which is Vulkan's bound for maxComputeSharedMemorySize.
  std::optional<uint64_t> of_workgroup(std::span<const Type> variables);

 private:
  struct Extent {
    uint64_t size = 0, alignment = 1;
  };

  std::optional<uint64_t> length(Type type) const;
  std::optional<uint64_t> of_member(Type structure, Word member);
  // The size and alignment of a type that has no offsets, as the storage buffer rules would lay it out.
  std::optional<Extent> default_extent(Type type);
  std::optional<Extent> compute_default_extent(Type type);
  std::optional<Extent> in_sequence(std::span<const Type> types);

  const Module& module_;
  const DefaultValues& defaults_;
  // Sizes are remembered. Structs can share their member types, so a plain walk could take exponential time.
  std::unordered_map<Id, std::optional<uint64_t>> blocks_;
  std::unordered_map<Id, std::optional<Extent>> default_extents_;
};

}  // namespace spvguard
