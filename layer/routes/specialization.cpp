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

}  // namespace spvguard::layer
