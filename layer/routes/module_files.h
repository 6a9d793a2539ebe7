// The files of `dump_dir` and `replace_dir`.
#pragma once

#include <spvguard/words.h>

#include <string>

#include "layer/settings/settings.h"

namespace spvguard::layer {

// Writes it in `dump_dir`. Gives the cause of a failure, or an empty string.
std::string write_module(const settings::ShaderSettings& in_force, const std::string& name, WordSpan words);

struct Replacement {
  Words words;        // In the host's byte order. Empty if there is no such file, or on an error.
  std::string error;  // Why a file that is there cannot be used.
};

Replacement read_replacement(const std::string& path);

}  // namespace spvguard::layer
