// Reads pNext chains, and edits them without writing to the application's structs.
#pragma once

#include <vulkan_compat.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace spvguard::layer {

template <typename Struct>
const Struct* find_struct(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Struct*>(link);
}

// For chains that a call fills in.
template <typename Struct>
Struct* find_output_struct(void* chain, VkStructureType type) {
  return const_cast<Struct*>(find_struct<Struct>(chain, type));
}

// The size of a struct that can be chained to one of the create infos that the layer edits. 0 if the struct is newer
// than struct_sizes.inc.
size_t struct_size(VkStructureType type);

// Owns copies of the application's structs. They keep their addresses until it is destroyed.
class StructCopies {
 public:
  void* zeroed(size_t size);

  template <typename Struct>
  std::span<Struct> of(const Struct* first, size_t count) {
    return {static_cast<Struct*>(bytes(first, count * sizeof(Struct))), count};
  }

  // Returns a writable copy of the struct of this type in `chain`, and relinks the chain through the copy. `chain` must
  // be the pNext of a struct that the layer owns. The structs before it are copied too, because their pNext changes.
  // Those after it stay the application's.
  //
  // Returns null if there is no such struct, or if one before it could not be copied. The chain then keeps its meaning.
  template <typename Struct>
  Struct* edit(const void*& chain, VkStructureType type) {
    return reinterpret_cast<Struct*>(edit_link(chain, type));
  }

 private:
  void* bytes(const void* source, size_t size);
  bool owns(const void* link) const;
  VkBaseInStructure* own_link(const void* link);
  VkBaseInStructure* edit_link(const void*& chain, VkStructureType type);

  std::vector<std::vector<std::byte>> blocks_;
  std::vector<const void*> links_;
};

}  // namespace spvguard::layer
