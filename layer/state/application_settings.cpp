// Turns VkLayerSettingEXT's typed values into the text that every other source of settings uses.
#include "layer/state/application_settings.h"

#include <spvguard/identity.h>

#include <charconv>

#include "layer/chain.h"
#include "layer/settings/schema.h"

namespace spvguard::layer {
namespace {

template <typename Value>
Value value_at(const VkLayerSettingEXT& setting, uint32_t index) {
  return static_cast<const Value*>(setting.pValues)[index];
}

// Unlike printf, this ignores the application's locale.
std::string float_text(double value) {
  char text[32];
  return {text, std::to_chars(std::begin(text), std::end(text), value).ptr};
}

bool takes_hashes(const VkLayerSettingEXT& setting) {
  const auto key = settings::key_named(setting.pSettingName);
  return key && settings::setting(*key).kind == settings::Kind::Shaders;
}

std::string item_text(const VkLayerSettingEXT& setting, uint32_t index) {
  switch (setting.type) {
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT: return value_at<VkBool32>(setting, index) != VK_FALSE ? "on" : "off";
    case VK_LAYER_SETTING_TYPE_INT32_EXT: return std::to_string(value_at<int32_t>(setting, index));
    case VK_LAYER_SETTING_TYPE_INT64_EXT: return std::to_string(value_at<int64_t>(setting, index));
    case VK_LAYER_SETTING_TYPE_UINT32_EXT: return std::to_string(value_at<uint32_t>(setting, index));
    case VK_LAYER_SETTING_TYPE_UINT64_EXT: {
      const auto value = value_at<uint64_t>(setting, index);
      return takes_hashes(setting) ? hash_text(value) : std::to_string(value);
    }
    case VK_LAYER_SETTING_TYPE_FLOAT32_EXT: return float_text(value_at<float>(setting, index));
    case VK_LAYER_SETTING_TYPE_FLOAT64_EXT: return float_text(value_at<double>(setting, index));
    case VK_LAYER_SETTING_TYPE_STRING_EXT: {
      const char* text = value_at<const char*>(setting, index);
      return text != nullptr ? text : "";
    }
    default: return "";
  }
}

std::string value_text(const VkLayerSettingEXT& setting) {
  std::string text;
  for (uint32_t i = 0; setting.pValues != nullptr && i < setting.valueCount; ++i) {
    text.append(i == 0 ? "" : ",").append(item_text(setting, i));
  }
  return text;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> application_settings(const void* chain) {
  std::vector<std::pair<std::string, std::string>> found;
  while (const auto* info =
             find_struct<VkLayerSettingsCreateInfoEXT>(chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT)) {
    for (const VkLayerSettingEXT& setting : std::span{info->pSettings, info->settingCount}) {
      if (setting.pLayerName == nullptr || setting.pSettingName == nullptr) continue;
      if (setting.pLayerName == settings::kLayerName) found.emplace_back(setting.pSettingName, value_text(setting));
    }
    chain = info->pNext;
  }
  return found;
}

}  // namespace spvguard::layer
