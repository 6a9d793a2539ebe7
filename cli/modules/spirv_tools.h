// Assembles, disassembles and validates with SPIRV-Tools. The linked version may be too old to know a module.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::cli {

// The module gets the version in the text's "; Version:" comment, or else the oldest under which it is valid. Throws
// Error with the line and the column.
Words assemble(const std::string& text);

// An instruction that is newer than SPIRV-Tools becomes a line of numbers, which `assemble` takes. Throws Error.
std::string disassemble(WordSpan module);

// Empty unless the module has such an instruction, and `validation_error` therefore says nothing of its validity.
std::string why_not_validated(WordSpan module);

// Adds a sentence to the assembler's complaint about a name that it does not know.
std::string with_hint_of_age(const std::string& complaint);

// The validator's first error, or an empty string. It assumes the newest Vulkan that it knows, and allows scalar
// layout.
std::string validation_error(WordSpan module);

// "SPIRV-Tools v2023.1".
std::string tools_version();

}  // namespace spvguard::cli
