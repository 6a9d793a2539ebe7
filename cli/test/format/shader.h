// Turns one of a test's shader sections into SPIR-V.
#pragma once

#include <map>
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
  bool is_newer_than_validator = false;  // It has something that SPIRV-Tools does not know, so it is not validated.
};

// What a case adds to the compiler's command line.
struct Preprocessing {
  std::vector<std::string> include_folders;
  std::map<std::string, std::string> defines;
  std::set<std::string> of_case;  // These win over a shader's own.

  // Takes NAME or NAME=VALUE.
  void define(const Directive& directive, const std::string& definition, bool is_of_case = false);
  auto operator<=>(const Preprocessing&) const = default;
};

enum class Language : uint8_t { Glsl, Hlsl, Assembly, Binary };

// A section, with its header read and its file loaded.
struct ShaderSource {
  // Throws BadTest.
  explicit ShaderSource(Section own_section);

  Section section;
  Stage stage;
  std::vector<std::string> pipelines;
  Language language = Language::Glsl;
  std::string file;  // Empty if the text is in the test.
  Words module;      // For a file of SPIR-V, binary or not.
  std::optional<std::string> entry_point;
  bool debug = false, optimize = false;
  Preprocessing own;
};

// Throws BadTest with the compiler's or the validator's message.
Shader compile_shader(const std::string& test_file, const Section* common, const ShaderSource& source,
                      Preprocessing preprocessing, const Target& target);

// The validator's errors, or an empty string.
std::string validation_error(WordSpan module, const Target& target);

// The words of the module's disassembly: opcodes, decorations, capabilities and the rest.
std::vector<std::string> disassembly_words(WordSpan module);

Words declared_capabilities(WordSpan module);
std::vector<std::string> declared_extensions(WordSpan module);

}  // namespace spvguard::runner
