// Converts between a VkSpecializationInfo and the values in it.
#include "layer/routes/specialization.h"

#include <algorithm>
#include <cstring>

namespace spvguard::layer {

std::optional<Specialization> read_specialization(const VkSpecializationInfo* info) {
  Specialization values;
  if (info == nullptr) return values;
  for (const VkSpecializationMapEntry& entry : std::span{info->pMapEntries, info->mapEntryCount}) {
    SpecializationValue value{entry.constantID};
    if (entry.size != sizeof value.bits || uint64_t{entry.offset} + entry.size > info->dataSize) return std::nullopt;
    std::memcpy(&value.bits, static_cast<const char*>(info->pData) + entry.offset, sizeof value.bits);
    values.push_back(value);
  }
  std::ranges::sort(values, {}, &SpecializationValue::id);
  // Vulkan forbids two entries for one id, so drivers need not agree on which of them counts.
  if (std::ranges::adjacent_find(values, {}, &SpecializationValue::id) != values.end()) return std::nullopt;
  return values;
}

bool uses_count_ids(const VkSpecializationInfo* info, std::span<const DescriptorCount> counts) {
  if (info == nullptr) return false;
  const std::span entries{info->pMapEntries, info->mapEntryCount};
  return std::ranges::any_of(counts, [&](const DescriptorCount& array) {
    const auto id = descriptor_count_constant(array.set, array.binding);
    return id && std::ranges::count(entries, *id, &VkSpecializationMapEntry::constantID) != 0;
  });
}

const VkSpecializationInfo* with_counts(const VkSpecializationInfo* info, std::span<const DescriptorCount> counts,
                                        StructCopies& copies) {
  if (counts.empty()) return info;
  const VkSpecializationInfo own = info != nullptr ? *info : VkSpecializationInfo{};
  std::vector<VkSpecializationMapEntry> entries(own.pMapEntries, own.pMapEntries + own.mapEntryCount);
  // Drivers hash all of the data, so the padding after the application's must be the same in every run.
  std::vector<uint32_t> data((own.dataSize + sizeof(uint32_t) - 1) / sizeof(uint32_t));
  if (own.dataSize != 0) std::memcpy(data.data(), own.pData, own.dataSize);
  for (const DescriptorCount& array : counts) {
    if (const auto id = descriptor_count_constant(array.set, array.binding)) {
      entries.push_back({*id, static_cast<uint32_t>(data.size() * sizeof(uint32_t)), sizeof(uint32_t)});
      data.push_back(std::min<uint32_t>(array.count, INT32_MAX));  // SPIR-V reads every index as signed.
    }
  }
  const VkSpecializationInfo ours{static_cast<uint32_t>(entries.size()),
                                  copies.of(entries.data(), entries.size()).data(), data.size() * sizeof(uint32_t),
                                  copies.of(data.data(), data.size()).data()};
  return copies.of(&ours, 1).data();
}

}  // namespace spvguard::layer
