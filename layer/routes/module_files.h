// Writes modules to `dump_dir`, and reads their replacements from `replace_dir`.
#pragma once

#include <spvguard/words.h>

#include <string>

#include "layer/settings/settings.h"

namespace spvguard::layer {

// Writes a module in `dump_dir`. Returns the cause of a failure, or an empty string.
std::string write_module(const settings::ShaderSettings& resolved, const std::string& name, WordSpan words);

struct Replacement {
  Words words;        // In the host's byte order. Empty if there is no such file, or on an error.
  std::string error;  // Why a file that is there cannot be used.
};

Replacement read_replacement(const std::string& path);

}  // namespace spvguard::layer
