// The test programs' shader. It divides, and reads an array of two by an index.
#pragma once

#include <cstdint>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace spvguard::test {

inline constexpr uint32_t kDividend = 84;

inline constexpr const char* kPreamble = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %name = OpString )";

inline constexpr const char* kBody = R"(
  OpDecorate %Array ArrayStride 4
  OpDecorate %Data BufferBlock
  OpMemberDecorate %Data 0 Offset 0
  OpMemberDecorate %Data 1 Offset 4
  OpMemberDecorate %Data 2 Offset 8
  OpMemberDecorate %Data 3 Offset 12
  OpMemberDecorate %Data 4 Offset 16
  OpMemberDecorate %Data 5 Offset 24
  OpDecorate %data DescriptorSet 0
  OpDecorate %data Binding 0
  %void = OpTypeVoid
  %Main = OpTypeFunction %void
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %one = OpConstant %uint 1
  %two = OpConstant %uint 2
  %three = OpConstant %uint 3
  %four = OpConstant %uint 4
  %dividend = OpConstant %uint 84
  %Array = OpTypeArray %uint %two
  %Data = OpTypeStruct %uint %uint %uint %uint %Array %uint
  %DataPointer = OpTypePointer Uniform %Data
  %Pointer = OpTypePointer Uniform %uint
  %data = OpVariable %DataPointer Uniform
  %main = OpFunction %void None %Main
  %entry = OpLabel
  %to_divisor = OpAccessChain %Pointer %data %zero
  %divisor = OpLoad %uint %to_divisor
  %quotient = OpUDiv %uint %dividend %divisor
  %to_quotient = OpAccessChain %Pointer %data %two
  OpStore %to_quotient %quotient
  %to_index = OpAccessChain %Pointer %data %one
  %index = OpLoad %uint %to_index
  %in_array = OpAccessChain %Pointer %data %four %index
  %element = OpLoad %uint %in_array
  %to_element = OpAccessChain %Pointer %data %three
  OpStore %to_element %element
  OpReturn
  OpFunctionEnd)";

// Its name is shaderN.
inline std::vector<uint32_t> numbered_shader(int number) {
  static const spvtools::SpirvTools tools{SPV_ENV_VULKAN_1_0};
  std::vector<uint32_t> code;
  if (!tools.Assemble(kPreamble + ("\"shader" + std::to_string(number) + '"') + kBody, &code)) {
    throw std::runtime_error("the shader does not assemble");
  }
  return code;
}

}  // namespace spvguard::test
