// Lists the word offsets at which the source line changes.
#include "core/analysis/source_lines.h"

#include <algorithm>

namespace spvguard {

std::string_view text_of_string(const Module& module, Id string) {
  const Instruction* definition = module.try_definition(string);
  return definition && definition->is(spv::OpString) ? definition->string_operand(0) : "";
}

namespace {

// Broken debug information is no reason to refuse a module, so this checks each operand instead of throwing.
SourceLine read_debug_line(const Module& module, const Instruction& line) {
  const WordSpan operands = line.operands(2);
  const Instruction* source = operands.size() < 2 ? nullptr : module.try_definition(operands[0]);
  if (!source || source->operand_count() < 3) return {};
  return {text_of_string(module, source->operand(2)),
          static_cast<uint32_t>(module.constant_value(operands[1]).value_or(0))};
}

}  // namespace

SourceLines::SourceLines(const Module& module) {
  // A line ends with its block. But glslang does not name it again in the next block, as after `a ? b : c`.
  constexpr Word kGlslang = 8;
  const bool lines_span_blocks = module.generator() == kGlslang;
  for (const Instruction& instruction : module.section(Section::Functions)) {
    const Word debug = module.extended_number(instruction, InstructionSet::DebugInfo).value_or(0);
    const bool ends_line =
        lines_span_blocks ? instruction.is(spv::OpFunctionEnd) : instruction.kind() == Kind::Terminator;
    if (instruction.is(spv::OpLine)) {
      changes_.push_back(
          {instruction.offset(), {text_of_string(module, instruction.operand(0)), instruction.operand(1)}});
    } else if (debug == NonSemanticShaderDebugInfo100DebugLine) {
      changes_.push_back({instruction.offset(), read_debug_line(module, instruction)});
    } else if (!changes_.empty() &&
               (instruction.is(spv::OpNoLine) || ends_line || debug == NonSemanticShaderDebugInfo100DebugNoLine)) {
      // A terminator is still on its line.
      changes_.push_back({instruction.offset() + 1, {}});
    }
  }
}

SourceLine SourceLines::at(uint32_t offset) const {
  const auto later = std::ranges::upper_bound(changes_, offset, {}, &Change::offset);
  return later == changes_.begin() ? SourceLine{} : std::prev(later)->to;
}

}  // namespace spvguard
