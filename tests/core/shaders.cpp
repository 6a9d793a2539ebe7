// Wraps a test's few lines in a whole shader.
#include "tests/core/shaders.h"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <sstream>
#include <stdexcept>

namespace spvguard::test {

Glsl::operator Words() const {
  std::string source = R"(#version 460
    #extension GL_EXT_buffer_reference : enable
    #extension GL_EXT_nonuniform_qualifier : enable
    #extension GL_EXT_shader_atomic_float : enable
    #extension GL_EXT_shader_atomic_int64 : enable
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    #extension GL_KHR_memory_scope_semantics : enable
    uint i, j, r;
    int s;
)";
  // Blank lines and not #line, since the validator checks debug information against the text.
  const auto append_at_line = [&](int line, const std::string& text) {
    source.append(static_cast<size_t>(std::max<ptrdiff_t>(line - 1 - std::ranges::count(source, '\n'), 0)), '\n');
    source += text;
  };
  append_at_line(100, declarations + "\nvoid main() {\n");
  append_at_line(200, body + "\n}\n");
  return compile_glsl(source, stage, target, flags);
}

Spirv::operator Words() const {
  const std::string code = R"(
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
    %u4 = OpConstant %uint 4
    %u8 = OpConstant %uint 8
    %u99 = OpConstant %uint 99
    %four = OpTypeArray %uint %u4
    %to_four = OpTypePointer Workgroup %four
    %to_element = OpTypePointer Workgroup %uint
    %a = OpVariable %to_four Workgroup
    %i = OpSpecConstant %uint 0
    %j = OpSpecConstant %uint 0
    %c = OpSpecConstantTrue %bool
    )" + globals + "\n%main = OpFunction %void None %action\n%entry = OpLabel\n" +
                           body + "\nOpReturn\nOpFunctionEnd\n" + functions;
  const bool lists_globals = target != "vulkan1.0" && target != "vulkan1.1";
  std::string names, interface;
  std::istringstream lines(code);
  for (std::string line; std::getline(lines, line);) {
    std::string id, equals, op, type, storage;
    std::istringstream(line) >> id >> equals >> op >> type >> storage;
    const bool is_variable = op.ends_with("Variable") || op.ends_with("VariableKHR");
    if (is_variable || op.starts_with("OpSpecConstant") || op == "OpFunctionParameter" || op == "OpFunction") {
      names += "OpName " + id + " \"" + id.substr(1) + "\"\n";
    }
    if (is_variable && (storage == "Input" || (lists_globals && storage != "Function"))) interface += " " + id;
  }
  return assemble("OpCapability Shader\n" + header + "\nOpMemoryModel " + memory_model +
                      "\nOpEntryPoint GLCompute %main \"main\"" + interface +
                      "\nOpExecutionMode %main LocalSize 4 1 1\n" + names +
                      "OpDecorate %i SpecId 0\nOpDecorate %j SpecId 1\nOpDecorate %c SpecId 2\n" + annotations + code,
                  target);
}

Spirv with_buffer(Spirv module) {
  module.annotations += R"(
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpMemberDecorate %block 1 Offset 4
    OpDecorate %b DescriptorSet 0
    OpDecorate %b Binding 0
  )";
  module.globals.insert(0, R"(
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %uint %words
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %uint
    %b = OpVariable %to_block StorageBuffer
  )");
  return module;
}

Words optimized(const Words& module) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.RegisterPerformancePasses();
  Words output;
  if (!optimizer.Run(module.data(), module.size(), &output)) throw std::runtime_error("spirv-opt failed");
  return output;
}

bool tools_know(const std::string& capability) {
  try {
    return !assemble("OpCapability " + capability).empty();
  } catch (const std::runtime_error&) {
    return false;
  }
}

Options under(Policy policy) { return {.bounds = Policies(policy)}; }

Options reporting(Options options) {
  options.allocate_slots = [](uint32_t) { return kSlotAddress; };
  return options;
}

std::string counts(const Rewritten& result) {
  const Summary& summary = result.summary;
  std::string text;
  const auto add = [&](const std::string& what, uint32_t number) {
    if (number) text += (text.empty() ? "" : ", ") + what + " " + std::to_string(number);
  };
  add("proven", summary.proven - summary.constant);
  add("guarded", summary.guarded);
  add("driver", summary.left_to_driver);
  add("promoted", summary.promoted);
  for (const Tally& reason : summary.reasons) add(reason.id, reason.count);
  for (const Tally& note : summary.notes) add(note.id, note.count);
  return text;
}

size_t offset_of(const Words& module, Word opcode) {
  size_t offset = 5;
  while ((module.at(offset) & 0xffff) != opcode) offset += module[offset] >> 16;
  return offset;
}

}  // namespace spvguard::test
