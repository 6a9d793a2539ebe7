// Compiles a test's shader sections to SPIR-V.
#pragma once

#include <spirv-tools/libspirv.h>
#include <spvguard/identity.h>
#include <volk.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/test/format/directive.h"

namespace spvguard::runner {

// The Vulkan that the test's application asks for, and the SPIR-V that its shaders are compiled to.
struct Target {
  std::string_view name = "vulkan1.2";
  uint32_t vulkan = VK_API_VERSION_1_2;
  uint32_t spirv_minor = 5;
  spv_target_env environment = SPV_ENV_VULKAN_1_2;
};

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
