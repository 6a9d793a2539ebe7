// Compiles GLSL and HLSL to SPIR-V.
#pragma once

#include <spirv-tools/libspirv.h>
#include <spvguard/identity.h>
#include <volk.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard::runner {

// The Vulkan that an application asks for, and the SPIR-V that its shaders are compiled to.
struct Target {
  std::string_view name = "vulkan1.2";
  uint32_t vulkan = VK_API_VERSION_1_2;
  uint32_t spirv_minor = 5;
  spv_target_env environment = SPV_ENV_VULKAN_1_2;
};

// From the oldest to the newest.
std::span<const Target> all_targets();

// The oldest Vulkan that takes the module, with the module's own version of SPIR-V.
Target target_of(WordSpan module);

struct Source {
  std::string text;
  std::string name;  // As errors and findings give it. Its includes are named by their paths from its folder.
  Stage stage = Stage::Compute;
  std::string entry_point = "main";  // In GLSL, the name that `main` gets.
  bool is_hlsl = false, has_lines = false;
  std::filesystem::path base;  // The folder that `name` and `include_folders` start from. Empty allows no #include.
  std::vector<std::string> include_folders;
  std::map<std::string, std::string> defines;
};

struct Compiled {
  Words code;  // Empty on an error.
  std::string log;
  std::string error;  // The first that has a place, as "FILE:LINE: what".
};

Compiled compile(const Source& source, const Target& target);

}  // namespace spvguard::runner
