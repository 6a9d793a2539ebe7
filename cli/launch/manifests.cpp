// Repeats the Vulkan loader's search for layer manifests, and notes what is wrong with ours.
#include "cli/launch/manifests.h"

#include <array>
#include <set>

#include "cli/common/json.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"
#include "layer/settings/schema.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> path_list(const std::string& list) {
  const std::vector<std::string> items = split(list, ":");
  return {items.begin(), items.end()};
}

// The loader's order: the configuration folders, /etc, then the data folders. The variable named `replacing` takes the
// place of them all, and the folders in the one named `adding` are searched first.
std::vector<fs::path> search_path(const Environment& environment, const std::string& kind, const char* replacing,
                                  const char* adding) {
  if (!variable(environment, replacing).empty()) return path_list(variable(environment, replacing));
  const auto list_or = [&](const char* name, const char* fallback) {
    return variable(environment, name).empty() ? fallback : variable(environment, name);
  };
  const std::array<std::string, 5> bases{
      user_folder(environment, UserFolder::Config), list_or("XDG_CONFIG_DIRS", "/etc/xdg"), "/etc",
      user_folder(environment, UserFolder::Data), list_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share")};
  std::vector<fs::path> places = path_list(variable(environment, adding));
  for (const fs::path& base : path_list(join(bases, ":"))) places.push_back(base / "vulkan" / (kind + "_layer.d"));
  return places;
}

std::vector<fs::path> json_files(const std::vector<fs::path>& places) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::path& place : places) {
    std::set<fs::path> found{place};
    for (const fs::directory_entry& entry : fs::directory_iterator(place, ignored)) found.insert(entry.path());
    for (const fs::path& file : found) {
      const bool is_json = file.extension() == ".json" && fs::is_regular_file(file, ignored);
      if (is_json && std::ranges::count(files, file) == 0) files.push_back(file);
    }
  }
  return files;
}

// 32 or 64, from the class byte that follows an ELF file's magic number. 0 if the file is missing or is not ELF.
int elf_bits(const fs::path& library) {
  const std::string bytes = read_bytes(library, {.regular_file_only = true}).contents;
  if (!bytes.starts_with("\177ELF")) return 0;
  return bytes.starts_with("\177ELF\1") ? 32 : 64;
}

// The libraries that the dynamic linker would find for a file name with no folder: at most one 32-bit and one 64-bit.
std::vector<fs::path> libraries_named(const fs::path& name, const Environment& environment) {
  std::vector<fs::path> folders = path_list(variable(environment, "LD_LIBRARY_PATH")), found;
  std::error_code ignored;
  for (const fs::path prefix : {"/usr/local", "/usr"}) {
    for (const char* folder : {"lib", "lib32", "lib64"}) folders.push_back(prefix / folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(prefix / "lib", ignored)) {
      if (matches_pattern("*-linux-*", entry.path().filename().string())) folders.push_back(entry.path());
    }
  }
  std::set<int> sizes{0};
  for (const fs::path& folder : folders) {
    if (sizes.insert(elf_bits(folder / name)).second) found.push_back(folder / name);
  }
  return found;
}

// The string at layer.<key>, or an empty one.
std::string field(const Json& manifest, const std::string& key) {
  const Json::json_pointer pointer{"/layer/" + key};
  return manifest.contains(pointer) && manifest[pointer].is_string() ? manifest[pointer].get<std::string>() : "";
}

Json read_manifest(const fs::path& file, std::vector<std::string>& problems) {
  // As bytes, because the loader does not read UTF-16 either.
  Json manifest = Json::parse(read_bytes(file).contents, nullptr, /*allow_exceptions=*/false);
  if (manifest.is_discarded() && matches_pattern("*spvguard*", file.filename().string())) {
    problems.push_back(file.string() + " cannot be read as JSON");
  }
  return manifest;
}

// Removes ".." from a path, for showing to the user. Symbolic links are resolved only if that is needed to keep
// naming the same file.
fs::path simplified(const fs::path& path) {
  std::error_code ignored;
  const fs::path physical = fs::weakly_canonical(path, ignored), lexical = path.lexically_normal();
  return physical.empty() || physical == fs::weakly_canonical(lexical, ignored) ? lexical : physical;
}

std::vector<FoundLayer> layers_of(const fs::path& file, const Json& manifest, const Environment& environment) {
  const fs::path named = field(manifest, "library_path");
  const std::string arch = field(manifest, "library_arch");
  const int declared_bits = arch == "32" ? 32 : arch == "64" ? 64 : 0;
  std::vector<fs::path> libraries{simplified(file.parent_path() / named)};
  if (!named.has_parent_path()) libraries = libraries_named(named, environment);
  if (libraries.empty()) libraries = {named};
  std::vector<FoundLayer> layers;
  layers.reserve(libraries.size());
  for (const fs::path& library : libraries) layers.push_back({file, library, elf_bits(library), declared_bits});
  return layers;
}

void check_library(const FoundLayer& layer, std::vector<std::string>& problems) {
  if (layer.bits != 0) return;
  problems.push_back(layer.manifest.string() + " names a library that is not there: " + layer.library.string());
}

std::vector<fs::path> explicit_search_path(const Environment& environment) {
  return search_path(environment, "explicit", "VK_LAYER_PATH", "VK_ADD_LAYER_PATH");
}

bool have_one_library(const FoundLayer& one, const FoundLayer& other) {
  std::error_code ignored;
  return fs::equivalent(one.library, other.library, ignored);
}

void check_for_second_install(const FoundLayer& layer, Manifests& manifests) {
  for (const FoundLayer& earlier : manifests.layers) {
    if (layer.bits == 0 || layer.bits != earlier.bits || have_one_library(layer, earlier)) continue;
    manifests.problems.push_back("the layer is installed twice, and loaders differ in which they take; remove " +
                                 earlier.manifest.string() + " or " + layer.manifest.string() + " with its install");
    return;
  }
}

Manifests explicit_manifests(const Environment& environment) {
  Manifests manifests;
  for (const fs::path& file : json_files(explicit_search_path(environment))) {
    const Json manifest = read_manifest(file, manifests.problems);
    if (field(manifest, "name") != settings::kLayerName) continue;
    for (const FoundLayer& layer : layers_of(file, manifest, environment)) {
      check_library(layer, manifests.problems);
      check_for_second_install(layer, manifests);
      manifests.layers.push_back(layer);
    }
  }
  return manifests;
}

}  // namespace

Manifests find_manifests(const Environment& environment) {
  Manifests manifests = explicit_manifests(environment);
  for (const fs::path& file :
       json_files(search_path(environment, "implicit", "VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH"))) {
    const Json manifest = read_manifest(file, manifests.problems);
    if (field(manifest, "name") != settings::kImplicitLayerName) continue;
    if (!field(manifest, "library_path").empty()) {
      for (const FoundLayer& layer : layers_of(file, manifest, environment)) check_library(layer, manifests.problems);
    } else {
      manifests.problems.push_back(
          file.string() +
          " is from an older install, and stops programs that enable every "
          "instance extension, such as vulkaninfo; remove it, or install this version in its place");
    }
    const bool is_for_others = field(manifest, "library_arch") == (sizeof(void*) == 8 ? "32" : "64");
    if (!is_for_others && manifests.implicit.empty()) manifests.implicit = file;
  }
  return manifests;
}

void hide_other_installs(Environment& environment, const fs::path& folder) {
  const std::vector<FoundLayer> ours = explicit_manifests({{"VK_LAYER_PATH", folder}}).layers;
  std::set<fs::path> others;
  for (const FoundLayer& layer : explicit_manifests(environment).layers) {
    const auto is_same = [&](const FoundLayer& own) {
      return own.manifest == layer.manifest || have_one_library(own, layer);
    };
    if (std::ranges::none_of(ours, is_same)) others.insert(layer.manifest);
  }
  if (others.empty()) return;

  std::vector<std::string> kept;
  for (const fs::path& place : explicit_search_path(environment)) {
    std::vector<fs::path> files = json_files({place});
    if (std::erase_if(files, [&](const fs::path& file) { return others.contains(file); }) == 0) files = {place};
    kept.insert(kept.end(), files.begin(), files.end());
  }
  environment["VK_LAYER_PATH"] = join(kept, ":");
}

const FoundLayer* layer_for(int bits, const Manifests& manifests) {
  const FoundLayer* taken = nullptr;
  for (const FoundLayer& layer : manifests.layers) {
    if (layer.declared_bits != 0 && layer.declared_bits != bits) continue;
    // A manifest that names its library with no folder serves both architectures, so prefer the matching library.
    if (!taken || (layer.manifest == taken->manifest && layer.bits == bits)) taken = &layer;
  }
  return taken;
}

bool has_loader(int bits, const Environment& environment) {
  return std::ranges::count(libraries_named("libvulkan.so.1", environment), bits, elf_bits) != 0;
}

}  // namespace spvguard::cli
