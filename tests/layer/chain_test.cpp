// The layer's helpers that need no device: struct sizes, editing pNext chains, and the slot allocator.
#include "layer/chain.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "layer/report/free_ranges.h"

namespace spvguard::layer {
namespace {

constexpr auto kCode = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO;

struct FutureStruct {
  VkStructureType sType = static_cast<VkStructureType>(1000999000);
  const void* pNext = nullptr;
  std::array<uint32_t, 100> members{};
};

TEST(StructSizes, MatchTheHeaders) {
  EXPECT_EQ(struct_size(kCode), sizeof(VkShaderModuleCreateInfo));
  EXPECT_EQ(struct_size(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2), sizeof(VkPhysicalDeviceFeatures2));
  EXPECT_EQ(struct_size(VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT), sizeof(VkDebugUtilsObjectNameInfoEXT));
  EXPECT_EQ(struct_size(FutureStruct{}.sType), 0);
#if defined(VK_VERSION_1_4) && VK_HEADER_VERSION >= 341
#define SPVGUARD_STRUCT(type, name, ...) EXPECT_EQ(struct_size(static_cast<VkStructureType>(type)), sizeof(name));
#include "layer/struct_sizes.inc"
#undef SPVGUARD_STRUCT
#endif
}

TEST(Chain, CopiesUpToTheEditedStructAndSharesTheRest) {
  const FutureStruct last;
  const VkShaderModuleCreateInfo code{kCode, &last, 0, 4};
  const VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, &code, {}, 0, "blur"};
  const void* chain = &name;
  StructCopies copies;
  auto* edited = copies.edit<VkShaderModuleCreateInfo>(chain, kCode);
  ASSERT_NE(edited, nullptr);
  EXPECT_NE(edited, &code);
  EXPECT_EQ(edited->pNext, &last);
  EXPECT_EQ(name.pNext, &code);
  EXPECT_STREQ(find_struct<VkDebugUtilsObjectNameInfoEXT>(chain, name.sType)->pObjectName, "blur");
  EXPECT_EQ(find_struct<VkShaderModuleCreateInfo>(chain, kCode), edited);
  EXPECT_EQ(copies.edit<VkShaderModuleCreateInfo>(chain, kCode), edited);
  EXPECT_EQ(copies.edit<void>(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2), nullptr);
}

TEST(Chain, KeepsAnUnknownStructWholeWhereverItLies) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto* pages = static_cast<char*>(mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + 2 * page, page, PROT_NONE), 0);
  const VkShaderModuleCreateInfo code{kCode};
  // Within a page, across two, and right before memory that cannot be read.
  for (const size_t offset : {size_t{0}, page - 16, 2 * page - sizeof(FutureStruct)}) {
    auto* future = new (pages + offset) FutureStruct{.pNext = &code};
    future->members.fill(static_cast<uint32_t>(offset + 1));
    const void* chain = future;
    StructCopies copies;
    const auto* edited = copies.edit<VkShaderModuleCreateInfo>(chain, kCode);
    ASSERT_NE(edited, nullptr);
    EXPECT_EQ(static_cast<const FutureStruct*>(chain)->pNext, edited);
    EXPECT_EQ(static_cast<const FutureStruct*>(chain)->members, future->members);
    EXPECT_EQ(future->pNext, &code);
  }
  munmap(pages, 3 * page);
}

TEST(FreeRanges, NeverOverlapAndJoinInAnyOrder) {
  std::array order{0U, 1U, 2U, 3U};
  do {
    FreeRanges ranges{10};
    std::array<uint32_t, 4> firsts{};
    std::array<int, 10> uses{};
    for (uint32_t i = 0; i < 4; ++i) {
      firsts[i] = ranges.take(i + 1).value();
      for (uint32_t slot = firsts[i]; slot <= firsts[i] + i; ++slot) ++uses.at(slot);
    }
    EXPECT_EQ(std::ranges::count(uses, 1), 10);
    EXPECT_FALSE(ranges.take(1));
    for (const uint32_t i : order) ranges.give_back(firsts[i], i + 1);
    EXPECT_EQ(ranges.take(10), 0);
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
}  // namespace spvguard::layer
