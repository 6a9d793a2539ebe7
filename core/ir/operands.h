// Walks an instruction's id operands and a terminator's targets, by the grammar's patterns.
#pragma once

#include "core/ir/memory_operands.h"
#include "core/ir/module.h"

namespace spvguard {

// False for an opcode or extended instruction set that we do not know. Its words must not be changed.
inline bool has_known_operands(const Module& module, const Instruction& instruction) {
  if (instruction.is(spv::OpExtInst)) return module.instruction_set(instruction) != InstructionSet::Unknown;
  return instruction.kind() != Kind::Unknown;
}

// Whether it reads or writes a whole cooperative matrix or vector, starting from a pointer to one element.
inline bool accesses_cooperatively(const Instruction& instruction) {
  return instruction.is(
      spv::OpCooperativeMatrixLoadNV, spv::OpCooperativeMatrixStoreNV, newer::OpCooperativeMatrixLoadKHR,
      newer::OpCooperativeMatrixStoreKHR, newer::OpCooperativeMatrixLoadTensorNV,
      newer::OpCooperativeMatrixStoreTensorNV, newer::OpCooperativeVectorLoadNV, newer::OpCooperativeVectorStoreNV,
      newer::OpCooperativeVectorMatrixMulNV, newer::OpCooperativeVectorMatrixMulAddNV,
      newer::OpCooperativeVectorOuterProductAccumulateNV, newer::OpCooperativeVectorReduceSumAccumulateNV);
}

// How many words each case of an OpSwitch has: its literal and its label.
inline size_t switch_case_words(const Module& module, const Instruction& branch) {
  return module.type_of(branch.operand(0)).width() > 32 ? 3 : 2;
}

// Calls `visit` with the number of each operand that is an id; for unknown operands, each that might be. The result
// type is not an operand.
void for_each_id_operand(const Module& module, const Instruction& instruction, const auto& visit) {
  const size_t count = instruction.operand_count();
  size_t at = 0;
  const auto visit_every = [&](size_t step, size_t end) {
    for (; at < end; at += step) visit(at);
  };
  for (const char* pattern = operand_pattern(instruction.op()); *pattern && at < count;) {
    switch (*pattern++) {
      case 'i': visit(at++); break;
      case 'l': ++at; break;
      case 's': at += instruction.string_operand(at).size() / sizeof(Word) + 1; break;
      case 'c': pattern = operand_pattern(instruction.operand(at++)); break;
      case 'o': ++at; [[fallthrough]];
      case 'I': visit_every(1, count); break;
      case 'p': visit_every(2, count); break;
      case 'w':
        at += switch_case_words(module, instruction) - 1;
        visit_every(switch_case_words(module, instruction), count);
        break;
      default: {
        const MemoryOperands memory(instruction.operands(at));
        const size_t end = at + memory.words().size();
        at += memory.has(spv::MemoryAccessAlignedMask) ? 2 : 1;
        visit_every(1, end);
      }
    }
  }
}

// Calls `visit` with the label of each block that a terminator may branch to.
void for_each_successor(const Module& module, const Instruction& terminator, const auto& visit) {
  if (terminator.is(spv::OpBranch)) {
    visit(terminator.operand(0));
  } else if (terminator.is(spv::OpBranchConditional)) {
    visit(terminator.operand(1));
    visit(terminator.operand(2));
  } else if (terminator.is(spv::OpSwitch)) {
    for_each_id_operand(module, terminator, [&](size_t operand) {
      if (operand > 0) visit(terminator.operand(operand));
    });
  }
}

}  // namespace spvguard
