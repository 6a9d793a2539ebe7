// Runs a fix with every other pass off, and assembles the tests' modules.
#include "tests/fixes/fixing.h"

#include <gtest/gtest.h>

namespace spvguard::test {

Options only(std::vector<std::string> fixes) {
  Options options;
  options.bounds = Policies(Policy::Off);
  options.atomics = false;
  options.fixes = std::move(fixes);
  return options;
}

Fixed fixed(const std::string& fix, const Words& input, Options options) {
  options.fixes = {fix};
  Fixed result{rewrite_checked(input, options)};
  EXPECT_EQ(result.changed(), result.changes() > 0) << result.text;
  return result;
}

bool needs_nothing(const std::string& fix, const Words& input) {
  const Fixed result = fixed(fix, input);
  return !result.changed() && result.skipped_why().empty();
}

Words glsl(const std::string& source, const std::string& stage, const std::string& target, const std::string& flags) {
  return compile_glsl("#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : enable\n" + source, stage,
                      target, flags);
}

Assembly::operator Words() const {
  const std::string model = fragment ? "Fragment" : "GLCompute",
                    mode = fragment ? "OriginUpperLeft" : "LocalSize 1 1 1";
  return assemble("OpCapability Shader\n" + header + "\nOpMemoryModel " + memory_model + "\nOpEntryPoint " + model +
                      " %main \"main\" " + interface + "\nOpExecutionMode %main " + mode + "\n" + annotations + R"(
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %int = OpTypeInt 32 1
      %float = OpTypeFloat 32
      %true = OpConstantTrue %bool
      %u0 = OpConstant %uint 0
      %u1 = OpConstant %uint 1
      %u2 = OpConstant %uint 2
      %u3 = OpConstant %uint 3
      )" + globals + "\n%main = OpFunction %void None %action\n%entry = OpLabel\n" +
                      body + "\nOpFunctionEnd\n" + functions,
                  target);
}

}  // namespace spvguard::test
