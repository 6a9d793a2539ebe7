// Compiles a test's shader sections to SPIR-V.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/test/format/compiler.h"
#include "cli/test/format/directive.h"

namespace spvguard::runner {

Target read_target(Directive& directive);

struct Shader {
  Stage stage = Stage::Compute;
  std::string entry_point = "main";
  Words code;
  bool is_newer_than_validator = false;  // It has a capability that SPIRV-Tools does not know, so it is not validated.
};

// In pipeline order. A lone fragment shader gets a vertex shader that covers the target. Throws BadTest with the
// compiler's or the validator's message.
std::vector<Shader> compile_shaders(const std::string& file, std::vector<Section> sections, const Target& target);

// The validator's errors, or an empty string.
std::string validation_error(WordSpan module, const Target& target);

// The words of the module's disassembly: opcodes, decorations, capabilities and the rest.
std::vector<std::string> disassembly_words(WordSpan module);

}  // namespace spvguard::runner
