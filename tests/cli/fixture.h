// Runs the built command in a scratch folder, as a user would.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spvguard/identity.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

using testing::HasSubstr;
using testing::Not;
using Json = nlohmann::json;

// Needs no rewrite.
inline constexpr const char* kPlainAssembly = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
)";

inline std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

inline Words plain_module(int size = 1) {
  return assemble(replaced(kPlainAssembly, "Size 1", "Size " + std::to_string(size)), "vulkan1.0");
}

inline Words swapped(Words module) {
  for (Word& word : module) word = __builtin_bswap32(word);
  return module;
}

inline std::string hash_of(WordSpan module) { return hash_text(hash_words(module)); }

class CommandTest : public testing::Test {
 protected:
  // `spvguard` in the command line is the built one. The user's own settings stay out of it.
  Finished shell(const std::string& line) const {
    const std::string bin = std::filesystem::path(SPVGUARD_COMMAND).parent_path();
    return run_shell("cd " + quote(folder_.path()) + " && PATH=" + quote(bin) + ":$PATH && " +
                     "unset $(env | grep -o '^VK_SPVGUARD_[A-Z_]*') VK_LAYER_PATH VK_ADD_LAYER_PATH " +
                     "VK_INSTANCE_LAYERS && " + line);
  }
  Finished spvguard(const std::string& arguments) const { return shell("spvguard " + arguments); }

  Json json_of(const std::string& arguments) const {
    const Finished done = spvguard(arguments + " --json");
    EXPECT_EQ(done.status, 0) << done.err;
    return Json::parse(done.out);
  }

  void expect_refusal(const std::string& arguments, const std::string& message) const {
    const Finished done = spvguard(arguments);
    EXPECT_EQ(done.status, 2) << arguments;
    EXPECT_THAT(done.err, HasSubstr(message)) << arguments;
  }

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  void put(const std::string& name, std::string_view bytes) const { write_file(path(name), bytes); }
  void put(const std::string& name, const Words& module) const { put(name, as_bytes(module)); }
  std::string get(const std::string& name) const { return read_file(path(name)); }
  bool exists(const std::string& name) const { return std::filesystem::exists(path(name)); }

 private:
  ScratchFolder folder_;
};

}  // namespace spvguard::test
