// Follows pointers by a description that is generated from vk.xml.
//
// Vulkan ignores many of a pipeline's pointers, by rules that grow with each extension, and those may point anywhere.
// So all are read in a way that cannot crash. The driver ignores the copy of such a pointer as it did the original.
#include "layer/live/deep_copy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "layer/os/memory.h"

namespace spvguard::layer {
namespace {

class Copier {
 public:
  explicit Copier(StructCopies& memory) : memory_(memory) {}

  const std::string& problem() const { return problem_; }

  template <typename Item>
  void array(Item*& items, uint64_t count) {
    const bool is_plausible = count != 0 && count <= kMostItems;
    items = is_plausible ? static_cast<Item*>(bytes(items, static_cast<size_t>(count) * sizeof(Item))) : nullptr;
    for (size_t i = 0; items != nullptr && i < count; ++i) follow(items[i]);
  }

  void text(char*& letters) {
    size_t length = 0;
    for (char letter = 0; letters != nullptr && read(&letter, letters + length, 1) && letter != 0;) ++length;
    array(letters, length + 1);
  }

  void chain(char*& next);

  template <typename Item>
  void follow(Item& item) {
    if constexpr (requires { Item::kType; }) {
      if (item.sType != Item::kType) item.pNext = nullptr;
    }
    if constexpr (requires { item.follow(*this); }) item.follow(*this);
  }

 private:
  static constexpr size_t kMostItems = size_t{1} << 20, kMostLinks = 1000, kPage = 4096;

  bool read(void* target, const char* source, size_t size) {
    for (size_t done = 0, part = 0; done < size; done += part) {
      part = std::min(size - done, kPage - reinterpret_cast<uintptr_t>(source + done) % kPage);
      if (copy_readable(static_cast<char*>(target) + done, source + done, part)) continue;
      if (char probe = 0; !copy_readable(&probe, "", 1)) problem_ = "the program had too many open files";
      return false;
    }
    return true;
  }

  void* bytes(const void* source, size_t size) {
    const auto* first = static_cast<const char*>(source);
    if (char last = 0; first == nullptr || (size > kPage && !read(&last, first + size - 1, 1))) return nullptr;
    if (size > room_) problem_ = "its create info is too large";
    if (!problem_.empty()) return nullptr;
    room_ -= size;
    void* copy = memory_.zeroed(size);
    return read(copy, first, size) ? copy : nullptr;
  }

  StructCopies& memory_;
  size_t room_ = size_t{64} << 20, links_ = 0;
  std::string problem_;
};

template <typename... Structs>
struct Types {
  static bool copy_one(Copier& copier, uint32_t type, char*& link) {
    const auto copy_as = [&]<typename Struct>(Struct* typed) {
      copier.array(typed, 1);
      link = reinterpret_cast<char*>(typed);
      return true;
    };
    return ((type == Structs::kType && copy_as(reinterpret_cast<Structs*>(link))) || ...);
  }
};

#include "layer/live/create_infos.inc"

void Copier::chain(char*& next) {
  uint32_t type = 0;
  if (next == nullptr || !read(&type, next, sizeof type) || ++links_ > kMostLinks) {
    next = nullptr;
  } else if (!Chained::copy_one(*this, type, next)) {
    problem_ = "its create info has a struct that this spvguard does not know, of type " + std::to_string(type);
    next = nullptr;
  }
}

template <typename Described, typename Info>
std::string make_deep_as(Info& info, StructCopies& memory) {
  Copier copier(memory);
  auto described = std::bit_cast<Described>(info);
  described.follow(copier);
  info = std::bit_cast<Info>(described);
  return copier.problem();
}

}  // namespace

std::string make_deep(VkGraphicsPipelineCreateInfo& info, StructCopies& memory) {
  return make_deep_as<GraphicsPipelineCreateInfo>(info, memory);
}

std::string make_deep(VkComputePipelineCreateInfo& info, StructCopies& memory) {
  return make_deep_as<ComputePipelineCreateInfo>(info, memory);
}

std::string make_deep(VkShaderCreateInfoEXT& info, StructCopies& memory) {
  return make_deep_as<ShaderCreateInfoEXT>(info, memory);
}

}  // namespace spvguard::layer
