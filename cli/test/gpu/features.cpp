// Looks features and extensions up in a table that is generated from Vulkan's registry.
#include "cli/test/gpu/features.h"

#include <algorithm>
#include <optional>

#include "cli/vulkan/device_choice.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

// `core_since_minor` is the N of the Vulkan 1.N that took it into the core, or 99 if none has.
struct FeatureStruct {
  int type;
  uint32_t core_since_minor;
  std::string_view extension, members;
};

struct Extension {
  std::string_view name;
  uint32_t core_since_minor;
  std::string_view needs;
};

// Vulkan forbids chaining a core struct together with an extension struct that it replaces. The table lists the core
// structs first, so that they are the ones found.
#include "cli/test/gpu/feature_table.inc"

// VkPhysicalDeviceFeatures has no sType, so the table gives it 0.
constexpr auto kOriginalFeatures = static_cast<VkStructureType>(0);

std::optional<size_t> position(const FeatureStruct& row, std::string_view name) {
  if (row.members.find(name) == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> members = split(row.members, " ");
  const auto found = std::ranges::find(members, name);
  return found == members.end() ? std::nullopt : std::optional<size_t>(found - members.begin());
}

}  // namespace

bool is_feature(std::string_view name) {
  return std::ranges::any_of(kFeatureStructs,
                             [&](const FeatureStruct& row) { return position(row, name).has_value(); });
}

std::string_view features_for_capability(uint32_t capability) {
  const auto* row = std::ranges::find(kCapabilities, capability, [](const auto& each) { return each.first; });
  return row != std::end(kCapabilities) ? row->second : "";
}

std::string_view extensions_for(std::string_view spirv_extension) {
  const auto* row = std::ranges::find(kSpirvExtensions, spirv_extension, [](const auto& each) { return each.first; });
  return row != std::end(kSpirvExtensions) ? row->second : "";
}

DeviceFeatures::DeviceFeatures(VkPhysicalDevice device, uint32_t api_version)
    : device_(device),
      minor_version_(VK_API_VERSION_MINOR(api_version)),
      available_extensions_(device_extensions(device)) {}

bool DeviceFeatures::enable(const std::string& name) {
  if (name.starts_with("VK_")) return enable_extension(name);
  for (const FeatureStruct& row : kFeatureStructs) {
    const std::optional<size_t> member = position(row, name);
    const bool core = row.core_since_minor <= minor_version_;
    if (!member || !(core || available_extensions_.contains(std::string(row.extension)))) continue;

    const auto type = static_cast<VkStructureType>(row.type);
    if (supported(type).members[*member] == VK_FALSE) return false;
    if (!core) enable_extension(std::string(row.extension));
    structs_.try_emplace(type, Struct{type}).first->second.members[*member] = VK_TRUE;
    return true;
  }
  return false;
}

bool DeviceFeatures::enable_extension(const std::string& name) {
  const auto* row = std::ranges::find(kExtensions, name, &Extension::name);
  const bool listed = row != std::end(kExtensions);
  if (enabled_extensions_.contains(name) || (listed && row->core_since_minor <= minor_version_)) return true;
  if (!available_extensions_.contains(name)) return false;
  extensions_.push_back(enabled_extensions_.insert(name).first->c_str());
  // Some of these are alternatives, so a missing one is no failure.
  for (const std::string& needed : split(listed ? row->needs : "", " ")) enable_extension(needed);
  return true;
}

DeviceFeatures::Struct DeviceFeatures::supported(VkStructureType type) const {
  Struct result{type};
  if (type == kOriginalFeatures) {
    vkGetPhysicalDeviceFeatures(device_, reinterpret_cast<VkPhysicalDeviceFeatures*>(result.members));
  } else {
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &result};
    (minor_version_ == 0 ? vkGetPhysicalDeviceFeatures2KHR : vkGetPhysicalDeviceFeatures2)(device_, &features);
  }
  return result;
}

void DeviceFeatures::fill(VkDeviceCreateInfo& info) {
  info.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
  info.ppEnabledExtensionNames = extensions_.data();
  void* chain = nullptr;
  for (auto& [type, features] : structs_) {
    if (type == kOriginalFeatures) {
      info.pEnabledFeatures = reinterpret_cast<const VkPhysicalDeviceFeatures*>(features.members);
    } else {
      features.next = chain;
      chain = &features;
    }
  }
  info.pNext = chain;
}

}  // namespace spvguard::runner
