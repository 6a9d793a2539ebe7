// Copies the structs of a pNext chain, with their sizes from a table that is generated from vk.xml.
#include "layer/chain.h"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "layer/os/memory.h"

namespace spvguard::layer {
namespace {

// How much is copied of a struct that is not in the table. It is several times the size of the largest one today.
constexpr size_t kUnknownStructSize = 2048;

template <typename Member>
constexpr size_t alignment_in_struct() {
  struct Probe {
    char first;
    Member member;
  };
  return offsetof(Probe, member);
}

constexpr size_t round_up(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// The table lists each struct's members instead of its size, so that it is right for 32-bit builds too.
template <typename... Members>
constexpr size_t size_with_members() {
  size_t size = sizeof(VkBaseInStructure);
  ((size = round_up(size, alignment_in_struct<Members>()) + sizeof(Members)), ...);
  return round_up(size, std::max({alignof(VkBaseInStructure), alignment_in_struct<Members>()...}));
}

struct KnownStruct {
  int32_t type;
  size_t size;
};

constexpr KnownStruct kKnownStructs[] = {
    {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
#define SPVGUARD_STRUCT(type, name, ...) {type, size_with_members<__VA_ARGS__>()},
#include "layer/struct_sizes.inc"
#undef SPVGUARD_STRUCT
};

}  // namespace

size_t struct_size(VkStructureType type) {
  const auto* known = std::ranges::find(kKnownStructs, static_cast<int32_t>(type), &KnownStruct::type);
  return known == std::end(kKnownStructs) ? 0 : known->size;
}

void* StructCopies::zeroed(size_t size) { return blocks_.emplace_back(size).data(); }

void* StructCopies::bytes(const void* source, size_t size) {
  return size == 0 ? nullptr : std::memcpy(zeroed(size), source, size);
}

bool StructCopies::owns(const void* link) const { return std::ranges::find(links_, link) != links_.end(); }

VkBaseInStructure* StructCopies::own_link(const void* link) {
  if (owns(link)) return static_cast<VkBaseInStructure*>(const_cast<void*>(link));
  void* copy = nullptr;
  if (const size_t size = struct_size(static_cast<const VkBaseInStructure*>(link)->sType); size != 0) {
    copy = bytes(link, size);
  } else {
    // Dropping an unknown struct would change what the application asked for. Copying bytes past its end does no harm.
    copy = zeroed(kUnknownStructSize);
    if (!copy_readable(copy, link, kUnknownStructSize)) return nullptr;
  }
  links_.push_back(copy);
  return static_cast<VkBaseInStructure*>(copy);
}

VkBaseInStructure* StructCopies::edit_link(const void*& chain, VkStructureType type) {
  if (find_struct<VkBaseInStructure>(chain, type) == nullptr) return nullptr;
  VkBaseInStructure* link = own_link(chain);
  if (link != nullptr) chain = link;
  while (link != nullptr && link->sType != type) {
    VkBaseInStructure* next = own_link(link->pNext);
    if (next != nullptr) link->pNext = next;
    link = next;
  }
  return link;
}

}  // namespace spvguard::layer
