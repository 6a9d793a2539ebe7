// Takes bits out of a mask of memory operands.
#include "core/ir/memory_operands.h"

namespace spvguard {

Words MemoryOperands::without(Word bits) const {
  if (words_.empty() || (words_[0] & ~bits) == 0) return {};
  Words kept{words_[0] & ~bits};
  size_t position = 1;
  for (Word bit = 1; bit != 0 && position < words_.size(); bit <<= 1) {
    if ((words_[0] & kHaveOperand & bit) == 0) continue;
    if ((bits & bit) == 0) kept.push_back(words_[position]);
    ++position;
  }
  return kept;
}

}  // namespace spvguard
