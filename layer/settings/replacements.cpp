// Compares the names in `replace_dir` with those that a replacement can have.
#include "layer/settings/replacements.h"

#include <algorithm>

#include "layer/os/file_system.h"
#include "layer/os/text.h"
#include "layer/settings/limits.h"
#include "layer/settings/shader_list.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEnding = ".spv";

// The name that the file was probably meant to have. It is the same if nothing is wrong with it.
std::string intended_name(const std::string& name) {
  const std::vector<std::string> parts = split(lower_case(name), ".");
  if (parts.empty()) return name;
  const std::string digits = parts[0].substr(parts[0].starts_with("0x") ? 2 : 0);
  const bool is_hash = digits.size() == hash_text(0).size() && parse_number("0x" + digits);
  const bool is_from_vkd3d = std::ranges::count(parts, "dxil") + std::ranges::count(parts, "dxbc") != 0;
  if (is_hash && !is_from_vkd3d) return digits + std::string(kEnding);
  if (name.ends_with(kEnding) || !is_translators_name(name)) return name;
  return (is_translators_name(fs::path(name).stem().string()) ? fs::path(name).stem().string() : name) +
         std::string(kEnding);
}

}  // namespace

std::string find_replacement(const std::string& folder, const Identity& shader) {
  if (folder.empty()) return {};
  for (const std::string& stem : {hash_text(shader.hash), std::string(base_name(shader.name))}) {
    std::string path = (fs::path(folder) / stem).string() + std::string(kEnding);
    if (std::error_code ignored; !stem.empty() && fs::exists(fs::symlink_status(path, ignored))) return path;
  }
  return {};
}

std::vector<std::string> replacements_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const std::string& name : names_in(folder, ignored)) {
    if (name.ends_with(kEnding) && intended_name(name) == name) paths.push_back(fs::path(folder) / name);
  }
  return paths;
}

std::vector<std::string> mistakes_in_replace_dir(const std::string& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return {printable("replace_dir: " + folder + " is not a folder")};
  const std::set<std::string> names = names_in(folder, error);
  std::vector<std::string> mistakes;
  for (const std::string& name : names) {
    // A file beside its replacement is that one's source, or the original.
    const std::string intended = intended_name(name);
    if (name.starts_with('.') || names.contains(intended)) continue;
    if (too_many_mistakes(mistakes, 0, folder)) break;
    mistakes.push_back(printable("replace_dir: " + (fs::path(folder) / name).string() +
                                 " is not used; a replacement is binary SPIR-V, and is named " + intended));
  }
  return mistakes;
}

}  // namespace spvguard::settings
