// What the command asks of SPIRV-Tools. The linked version may be older than a module.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::cli {

// The module gets the version in the text's "; Version:" comment, or else the oldest under which it is valid. Throws
// Error with the line and the column.
Words assemble(const std::string& text);

// Throws Error.
std::string disassemble(WordSpan module);

// The validator's complaint under the newest Vulkan it knows, with every optional block layout; empty if it has none.
std::string validation_error(WordSpan module);

// "SPIRV-Tools v2023.1".
std::string tools_version();

}  // namespace spvguard::cli
