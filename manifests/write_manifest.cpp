// Writes a manifest for the Vulkan loader, with the settings described as vkconfig reads them.
#include <spvguard/fixes.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "layer/settings/schema.h"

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
    case Kind::Seconds:
      entry.update({{"type", "FLOAT"}, {"default", std::stod(std::string(text))}, {"range", {{"min", 0.05}}}});
      break;
    case Kind::Fixes:
      entry.update({{"type", "FLAGS"}, {"default", Json::array()}, {"flags", Json::array()}});
      for (const Fix& fix : all_fixes()) entry["flags"].push_back(flag(fix.name, fix.symptom));
      for (const Preset& preset : all_presets()) entry["flags"].push_back(flag(preset.name, preset.purpose));
      break;
    case Kind::Checks:
      entry.update({{"type", "FLAGS"}, {"default", Json::array({text})}, {"flags", Json::array()}});
      for (const Choice& choice : described.choices) entry["flags"].push_back(flag(choice.name, choice.meaning));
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
Json describe_library(std::string_view name, std::string_view description, const char* bits, const char* library) {
  return {{"name", name},
          {"type", "GLOBAL"},
          {"library_path", library},
          {"library_arch", bits},
          {"api_version", kApiVersion},
          {"implementation_version", "1"},
          {"description", description}};
}

Json explicit_layer(const char* bits, const char* library) {
  Json layer = describe_library(kLayerName, "spvguard " SPVGUARD_VERSION ": makes SPIR-V shaders safe", bits, library);
  layer["platforms"] = Json::array({"LINUX"});
  layer["instance_extensions"].push_back({{"name", "VK_EXT_layer_settings"}, {"spec_version", "2"}});
  for (const Setting& described : all_settings()) layer["features"]["settings"].push_back(describe(described));
  return layer;
}

// The same library again, without the extension: loaders older than it would list it, and then fail the instance of a
// program that enables it. Nor can this be a meta-layer, whose components' extensions are listed even while it is off.
Json implicit_layer(const char* bits, const char* library) {
  Json layer = describe_library(kImplicitLayerName, "Turns on spvguard where SPVGUARD=1", bits, library);
  layer["enable_environment"]["SPVGUARD"] = "1";
  layer["disable_environment"]["DISABLE_SPVGUARD"] = "1";
  return layer;
}

int write_manifest(std::string_view kind, const char* path, const char* bits, const char* library) {
  const Json manifest{{"file_format_version", "1.2.1"},
                      {"layer", kind == "implicit" ? implicit_layer(bits, library) : explicit_layer(bits, library)}};
  if (std::ofstream{path} << manifest.dump(2) << '\n' << std::flush) return 0;
  std::cerr << "cannot write " << path << '\n';
  return 1;
}

}  // namespace
}  // namespace spvguard::settings

int main(int argc, char** argv) {
  try {
    if (argc == 5) return spvguard::settings::write_manifest(argv[1], argv[2], argv[3], argv[4]);
    std::cerr << "usage: write_manifest explicit|implicit FILE 32|64 LIBRARY\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
