// Reading pNext chains, and editing them without writing to the application's structs.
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

// The size of a struct that can extend a create info that we edit, or 0 if it is newer than our table.
size_t struct_size(VkStructureType type);

// Owns copies of the application's structs. They keep their addresses until it is destroyed.
class Copies {
 public:
  void* zeroed(size_t size);

  template <typename Struct>
  std::span<Struct> of(const Struct* first, size_t count) {
    return {static_cast<Struct*>(bytes(first, count * sizeof(Struct))), count};
  }

  // Makes `chain`, the pNext of a struct of ours, lead to a copy of its struct of this type, and returns that. The
  // structs before it are copied too, since they must point to it; those after it are shared. Null if there is no
  // such struct or it cannot be reached, and the chain then still says what it said.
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
