// A program with faults to find. It creates COUNT compute shaders, and exits with 1 if one gives a wrong result.
//
//   many_shaders COUNT [NUMBER:FAULT...]
//
// Shader N has the name shaderN. Each divides, and reads an array by an index. It is run only if a fault
// is given for it: `divide` by zero and expect the dividend, `overrun` the array and expect zero, or `rely` on the
// word that lies past the array.
#include <iostream>
#include <map>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

#include "tests/tools/small_gpu.h"

namespace {

using namespace spvguard::test;

constexpr uint32_t kDividend = 84;

constexpr const char* kPreamble = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %name = OpString )";

constexpr const char* kBody = R"(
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

bool gives_right_result(SmallGpu& gpu, int number, const std::string& fault) {
  static const spvtools::SpirvTools tools{SPV_ENV_VULKAN_1_0};
  std::vector<uint32_t> code;
  if (!tools.Assemble(kPreamble + ("\"shader" + std::to_string(number) + '"') + kBody, &code)) {
    throw std::runtime_error("the shader does not assemble");
  }
  const Data input{.divisor = fault == "divide" ? 0U : 1U, .index = fault == "divide" ? 0U : 2U};
  const Data output = gpu.run(code, fault.empty() ? nullptr : &input);
  const uint32_t element = fault == "overrun" ? 0 : fault == "rely" ? kPastArray : kInArray;
  return fault.empty() || (output.quotient == kDividend && output.element == element);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    std::map<int, std::string> faults;
    for (size_t at = 1; at < arguments.size(); ++at) {
      faults[std::stoi(arguments[at])] = arguments[at].substr(arguments[at].find(':') + 1);
    }
    SmallGpu gpu;
    int status = 0;
    for (int number = 0; number < std::stoi(arguments.at(0)); ++number) {
      if (!gives_right_result(gpu, number, faults[number])) status = 1;
    }
    return status;
  } catch (const std::exception& error) {
    std::cerr << "many_shaders: " << error.what() << '\n';
    return 2;
  }
}
