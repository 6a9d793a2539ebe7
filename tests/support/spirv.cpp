// Calls SPIRV-Tools and glslang for the tests.
#include "tests/support/spirv.h"

#include <cstring>
#include <spirv-tools/libspirv.hpp>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.h"

namespace spvguard::test {
namespace {

struct Tools : spvtools::SpirvTools {
  explicit Tools(spv_target_env environment) : SpirvTools(environment) {
    SetMessageConsumer([this](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
      messages += std::string(message) + "\n";
    });
  }
  std::string messages;
};

spv_target_env oldest_vulkan(WordSpan module) {
  switch (module.size() > 1 ? module[1] >> 8 & 0xff : 0) {
    case 0: return SPV_ENV_VULKAN_1_0;
    case 4: return SPV_ENV_VULKAN_1_1_SPIRV_1_4;
    case 5: return SPV_ENV_VULKAN_1_2;
    case 6: return SPV_ENV_VULKAN_1_3;
    default: return SPV_ENV_VULKAN_1_1;
  }
}

}  // namespace

Words assemble(const std::string& text, const std::string& target) {
  spv_target_env environment{};
  if (!spvParseTargetEnv(target.c_str(), &environment)) throw std::runtime_error("no such target: " + target);
  const Tools tools(environment);
  Words module;
  if (!tools.Assemble(text, &module)) throw std::runtime_error(tools.messages);
  return module;
}

Words compile_glsl(const std::string& source, const std::string& stage, const std::string& target,
                   const std::string& flags) {
  const ScratchFolder folder;
  const std::string name = "shader." + stage;
  write_file(folder / name, source);
  const Finished glslang = run_shell("cd " + quote(folder.path()) + " && " + quote(GLSLANG) + " -V --target-env " +
                                     target + " " + flags + " " + name + " -o shader.spv");
  if (glslang.status != 0) throw std::runtime_error(glslang.out + glslang.err);
  return as_words(read_file(folder / "shader.spv"));
}

std::string disassemble(WordSpan module) {
  const Tools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string text;
  if (!tools.Disassemble(module.data(), module.size(), &text)) throw std::runtime_error(tools.messages);
  return text;
}

std::string validation_error(WordSpan module) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  const Tools tools(oldest_vulkan(module));
  return tools.Validate(module.data(), module.size(), options) ? "" : "invalid: " + tools.messages;
}

int count(WordSpan module, std::string_view token) {
  std::istringstream text(disassemble(module));
  int found = 0;
  for (std::string word; text >> word;) found += word == token;
  return found;
}

std::string_view as_bytes(WordSpan module) {
  return {reinterpret_cast<const char*>(module.data()), module.size_bytes()};
}

Words as_words(std::string_view bytes) {
  Words module(bytes.size() / sizeof(Word));
  if (!module.empty()) std::memcpy(module.data(), bytes.data(), module.size() * sizeof(Word));
  return module;
}

}  // namespace spvguard::test
