// Turns the bytes of a file into a module, or says what else they are.
#pragma once

#include <spvguard/words.h>

#include <string_view>

namespace spvguard::cli {

struct ModuleFile {
  Words words;           // In the host's byte order.
  bool swapped = false;  // Whether the file had the opposite byte order.
};

// Takes SPIR-V in either byte order, or assembly text. Throws Error, whose message leaves out the file's name.
ModuleFile decode_module(std::string_view bytes);

std::string_view as_bytes(WordSpan words);
Words byte_swapped(Words words);

}  // namespace spvguard::cli
