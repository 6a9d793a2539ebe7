// Reads and writes an instruction's string operands, and reports a missing operand.
#include "core/ir/instruction.h"

#include <cstring>
#include <string>

namespace spvguard {

std::string_view Instruction::string_operand(size_t index) const {
  const WordSpan rest = words().subspan(position(index));
  const char* text = reinterpret_cast<const char*>(rest.data());
  return {text, strnlen(text, rest.size_bytes())};
}

void Instruction::lacks_operand() const {
  throw BadModule("the instruction at word " + std::to_string(offset_) + " (opcode " + std::to_string(op_) +
                  ") has too few operands");
}

Words string_words(std::string_view text) {
  Words words(text.size() / sizeof(Word) + 1);
  text.copy(reinterpret_cast<char*>(words.data()), text.size());
  return words;
}

}  // namespace spvguard
