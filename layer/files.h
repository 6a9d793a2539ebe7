// The files of `dump_dir` and `replace_dir`.
#pragma once

#include <string>

#include "core/words.h"

namespace spvguard::layer {

// Makes the folder, and writes the file so that no reader ever sees a part of it. Gives the cause of a failure, or an
// empty string.
std::string write_module(const std::string& folder, const std::string& name, WordSpan words);

struct Replacement {
  Words words;        // In the host's byte order. Empty if there is no such file, or on an error.
  std::string error;  // Why a file that is there cannot be used.
};

Replacement read_replacement(const std::string& path);

}  // namespace spvguard::layer
