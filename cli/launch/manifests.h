// Finds the layer's manifests where the Vulkan loader looks, and the libraries that they name. A 64-bit program cannot
// ask a 32-bit loader, so this reads the same files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard::cli {

struct FoundLayer {
  std::filesystem::path manifest, library;
  int bits = 0;           // 32 or 64; 0 if the library is missing or is no ELF file.
  int declared_bits = 0;  // The manifest's library_arch. With none, the loader offers it to programs of both sizes.
};

struct Manifests {
  std::vector<FoundLayer> layers;  // In the loader's order.
  std::filesystem::path implicit;  // The one that obeys SPVGUARD=1, if there is one.
  std::vector<std::string> problems;
};

Manifests find_manifests(const Environment& environment);

// Of two layers with one name, some loaders take the first and some the last. So if the search finds any but that of
// `folder`, this sets VK_LAYER_PATH to all that it finds except those.
void hide_other_installs(Environment& environment, const std::filesystem::path& folder);

// The layer that the loader takes for programs of this size, which may be one that they cannot load; or null.
const FoundLayer* layer_for(int bits, const Manifests& manifests);

// Whether a Vulkan loader for programs of this size is in the usual library folders.
bool has_loader(int bits, const Environment& environment);

}  // namespace spvguard::cli
