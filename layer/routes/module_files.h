// Writes modules to `dump_dir`, and reads their replacements from `replace_dir`.
#pragma once

#include <spvguard/words.h>

#include <string>

#include "layer/settings/settings.h"

namespace spvguard::layer {

// Writes a module in `dump_dir`. Returns the cause of a failure, or an empty string.
std::string write_module(const settings::ShaderSettings& resolved, const std::string& name, WordSpan words);

struct Replacement {
  Words words;        // In the host's byte order. Empty on an error.
  std::string error;  // Why the file cannot be used.
};

Replacement read_replacement(const std::string& path);

// The rest of a sentence if the replacement's SPIR-V is newer than this Vulkan is sure to take. Some drivers take it.
std::string version_doubt(WordSpan replacement, WordSpan original, uint32_t api_version);

}  // namespace spvguard::layer
