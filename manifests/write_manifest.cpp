// Writes a manifest for the Vulkan loader, with the settings described as vkconfig reads them.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/fixes.h"
#include "settings/schema.h"

namespace spvguard::settings {
namespace {

using Json = nlohmann::ordered_json;

// The newest version of Vulkan whose ways of passing a shader the layer knows.
constexpr std::string_view kApiVersion = "1.4.341";

Json flag(std::string_view name, std::string_view description) {
  return {{"key", name}, {"label", name}, {"description", description}};
}

void add_type(Json& entry, const Setting& described) {
  // vkconfig shows an empty box where there is no path, and the layer takes an empty value as not set.
  const std::string_view text = described.default_value == kNone ? "" : described.default_value;
  switch (described.kind) {
    case Kind::Choice:
      entry.update({{"type", "ENUM"}, {"default", text}});
      for (const Choice& choice : described.choices) entry["flags"].push_back(flag(choice.name, choice.meaning));
      break;
    case Kind::Switch: entry.update({{"type", "BOOL"}, {"default", text == "on"}}); break;
    case Kind::Count:
      entry.update({{"type", "INT"}, {"default", std::stoi(std::string(text))}, {"range", {{"min", 1}}}});
      break;
    case Kind::Fixes:
      entry.update({{"type", "FLAGS"}, {"default", Json::array()}, {"flags", Json::array()}});
      for (const Fix& fix : all_fixes()) entry["flags"].push_back(flag(fix.name, fix.symptom));
      for (const Preset& preset : all_presets()) entry["flags"].push_back(flag(preset.name, preset.purpose));
      break;
    case Kind::File: entry.update({{"type", "SAVE_FILE"}, {"default", text}}); break;
    case Kind::Folder: entry.update({{"type", "SAVE_FOLDER"}, {"default", text}}); break;
    case Kind::Shaders:
    case Kind::Profile: entry.update({{"type", "STRING"}, {"default", text}}); break;
  }
}

Json describe(const Setting& described) {
  Json entry{{"key", described.name},
             {"env", variable_name(described.key)},
             {"label", described.label},
             {"description", described.meaning}};
  add_type(entry, described);
  return entry;
}

// The manifests for both widths give the layer one name, and the loader skips the one that does not suit the program.
Json explicit_layer(const std::string& bits, const std::string& library) {
  Json layer{{"name", kLayerName},
             {"type", "GLOBAL"},
             {"library_path", library},
             {"library_arch", bits},
             {"api_version", kApiVersion},
             {"implementation_version", "1"},
             {"description", "spvguard " SPVGUARD_VERSION ": makes SPIR-V shaders safe"},
             {"platforms", Json::array({"LINUX"})},
             {"instance_extensions", Json::array({{{"name", "VK_EXT_layer_settings"}, {"spec_version", "2"}}})}};
  for (const Setting& described : all_settings()) layer["features"]["settings"].push_back(describe(described));
  return layer;
}

// A meta-layer, which only turns the explicit one on. So the layer is loaded once however many ways ask for it.
Json implicit_layer() {
  return {{"name", kImplicitLayerName},
          {"type", "GLOBAL"},
          {"api_version", kApiVersion},
          {"implementation_version", "1"},
          {"description", "Turns on spvguard where SPVGUARD=1"},
          {"component_layers", Json::array({kLayerName})},
          {"enable_environment", {{"SPVGUARD", "1"}}},
          {"disable_environment", {{"DISABLE_SPVGUARD", "1"}}}};
}

int write_manifest(const char* path, const Json& layer) {
  const Json manifest{{"file_format_version", layer.contains("library_arch") ? "1.2.1" : "1.2.0"}, {"layer", layer}};
  if (std::ofstream{path} << manifest.dump(2) << '\n' << std::flush) return 0;
  std::cerr << "cannot write " << path << '\n';
  return 1;
}

}  // namespace
}  // namespace spvguard::settings

int main(int argc, char** argv) {
  try {
    using namespace spvguard::settings;
    if (argc == 2) return write_manifest(argv[1], implicit_layer());
    if (argc == 4) return write_manifest(argv[1], explicit_layer(argv[2], argv[3]));
    std::cerr << "usage: write_manifest IMPLICIT_MANIFEST, or write_manifest EXPLICIT_MANIFEST 32|64 LIBRARY\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
