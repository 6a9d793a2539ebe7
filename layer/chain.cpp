#include "layer/chain.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace spvguard::layer {
namespace {

// Several times the largest struct that an application can chain to a create info today.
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

// The table lists members and not sizes, so that it holds for 32-bit builds too.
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

// Copies as much of `size` bytes as is readable, by passing them through a pipe: the kernel answers an unreadable page
// with an error where memcpy would crash. The raw system call keeps a sanitizer in the application from objecting.
bool copy_readable(void* target, const void* source, size_t size) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t in_first_page = std::min(size, page - reinterpret_cast<uintptr_t>(source) % page);
  bool copied = syscall(SYS_write, ends[1], source, in_first_page) == static_cast<long>(in_first_page);
  if (copied) {
    syscall(SYS_write, ends[1], static_cast<const char*>(source) + in_first_page, size - in_first_page);
    copied = read(ends[0], target, size) >= static_cast<ssize_t>(in_first_page);
  }
  close(ends[0]);
  close(ends[1]);
  return copied;
}

}  // namespace

size_t struct_size(VkStructureType type) {
  const auto* known = std::ranges::find(kKnownStructs, static_cast<int32_t>(type), &KnownStruct::type);
  return known == std::end(kKnownStructs) ? 0 : known->size;
}

void* Copies::zeroed(size_t size) { return blocks_.emplace_back(size).data(); }

void* Copies::bytes(const void* source, size_t size) {
  return size == 0 ? nullptr : std::memcpy(zeroed(size), source, size);
}

bool Copies::owns(const void* link) const { return std::ranges::find(links_, link) != links_.end(); }

VkBaseInStructure* Copies::own_link(const void* link) {
  if (owns(link)) return static_cast<VkBaseInStructure*>(const_cast<void*>(link));
  void* copy = nullptr;
  if (const size_t size = struct_size(static_cast<const VkBaseInStructure*>(link)->sType); size != 0) {
    copy = bytes(link, size);
  } else {
    // Dropping a struct that we don't know would change what the application asked for. Bytes past its end do no harm.
    copy = zeroed(kUnknownStructSize);
    if (!copy_readable(copy, link, kUnknownStructSize)) return nullptr;
  }
  links_.push_back(copy);
  return static_cast<VkBaseInStructure*>(copy);
}

VkBaseInStructure* Copies::edit_link(const void*& chain, VkStructureType type) {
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
