// Finds the layer's manifests, and the libraries that they name, by searching where the Vulkan loader does. We cannot
// ask the loader instead, because a 64-bit command cannot load the 32-bit one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard::cli {

struct FoundLayer {
  std::filesystem::path manifest, library;
  int bits = 0;           // 32 or 64; 0 if the library is missing or is no ELF file.
  int declared_bits = 0;  // The manifest's library_arch. 0 if absent: the loader then offers it to any program.
};

struct Manifests {
  std::vector<FoundLayer> layers;  // In the loader's order.
  std::filesystem::path implicit;  // The implicit manifest, which SPVGUARD=1 turns on. May be empty.
  std::vector<std::string> problems;
};

Manifests find_manifests(const Environment& environment);

// Makes sure that the loader takes the layer whose manifest is in `folder`. Given two layers with one name, some
// loaders take the first and some the last. So if there is another install, this sets VK_LAYER_PATH to a list without
// it.
void hide_other_installs(Environment& environment, const std::filesystem::path& folder);

// The layer that the loader would choose for a 32-bit or 64-bit program, or null. It may be one of the other
// architecture, which the program then fails to load.
const FoundLayer* layer_for(int bits, const Manifests& manifests);

// Whether a Vulkan loader for 32-bit or 64-bit programs is in the usual library folders.
bool has_loader(int bits, const Environment& environment);

}  // namespace spvguard::cli
