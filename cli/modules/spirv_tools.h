// Assembles, disassembles and validates with SPIRV-Tools. The linked version may be too old to know a module.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::cli {

// The module gets the version in the text's "; Version:" comment, or else the oldest under which it is valid. Throws
// Error with the line and the column.
Words assemble(const std::string& text);

// Throws Error.
std::string disassemble(WordSpan module);

// The validator's first error, or an empty string. It assumes the newest Vulkan that it knows, and allows scalar
// layout.
std::string validation_error(WordSpan module);

// "SPIRV-Tools v2023.1".
std::string tools_version();

}  // namespace spvguard::cli
