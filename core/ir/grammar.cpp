// Builds the table of opcodes at compile time, from the rows that scripts/generate_grammar.py writes.
#include "core/ir/grammar.h"

namespace spvguard {
namespace {

struct Row {
  uint16_t op;
  Kind kind;
  uint8_t required_operands;
  const char* pattern;  // With T and R in front for a result type and id.
};

constexpr Row kRows[] = {
#include "core/ir/grammar_table.inc"
};

constexpr Implication kImplications[] = {
#include "core/ir/capability_table.inc"
};

constexpr uint8_t result_words(const Row& row) { return row.pattern[0] == 'T' ? 2 : row.pattern[0] == 'R' ? 1 : 0; }

constexpr bool takes_no_pointers(Op op) {
  return (op >= spv::OpConvertFToU && op <= spv::OpQuantizeToF16) ||
         (op >= spv::OpSNegate && op <= spv::OpLogicalNot) || (op >= spv::OpIEqual && op <= spv::OpFwidthCoarse) ||
         op == spv::OpVectorShuffle || op == spv::OpCompositeExtract || op == spv::OpLine || op == spv::OpLoopMerge ||
         op == spv::OpSelectionMerge;
}

constexpr bool is_listed(const Row& row) {
  return row.kind == Kind::Type || row.op == spv::OpFunction || row.op == spv::OpFunctionEnd ||
         row.op == spv::OpFunctionCall;
}

// Each opcode's index in kRows, plus one. Zero for an unknown opcode.
constexpr auto kRowNumbers = [] {
  std::array<uint16_t, kTabledOpcodes> numbers{};
  for (uint16_t number = 0; const Row& row : kRows) numbers[row.op] = ++number;
  return numbers;
}();

}  // namespace

constexpr std::array<Grammar, kTabledOpcodes> kGrammar = [] {
  std::array<Grammar, kTabledOpcodes> table{};
  table.fill(Grammar{});
  for (const Row& row : kRows) {
    table[row.op] = {row.kind, static_cast<uint8_t>(1 + row.required_operands),
                     static_cast<uint8_t>(1 + result_words(row)), takes_no_pointers(row.op), is_listed(row)};
  }
  return table;
}();

const char* operand_pattern(Op op) {
  if (op >= kTabledOpcodes || kRowNumbers[op] == 0) return "I";
  const Row& row = kRows[kRowNumbers[op] - 1];
  return row.pattern + result_words(row);
}

std::span<const Implication> implications_of(Word capability) {
  return std::ranges::equal_range(kImplications, capability, {}, &Implication::capability);
}

}  // namespace spvguard
