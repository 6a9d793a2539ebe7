// Reads the memory operands of a load, store or copy, and chooses the scope for an access to a buffer.
#pragma once

#include <algorithm>
#include <bit>

#include "core/ir/module.h"

namespace spvguard {

// A mask of memory operands, and the words that follow it in the order of its bits.
class MemoryOperands {
 public:
  // `words` starts at the mask, and is empty if the instruction has none.
  explicit MemoryOperands(WordSpan words) : words_(words.first(std::min(words.size(), size_of(words)))) {}

  WordSpan words() const { return words_; }
  bool has(Word bit) const { return !words_.empty() && (words_[0] & bit) != 0; }
  // The scope that goes with MakePointerAvailable or MakePointerVisible; zero without the bit.
  Id scope(Word bit) const {
    const size_t position = has(bit) ? 1 + std::popcount(words_[0] & kHaveOperand & (bit - 1)) : words_.size();
    return position < words_.size() ? words_[position] : 0;
  }
  // The same operands with these bits and their words taken out. Empty if no bit is left.
  Words without(Word bits) const;

 private:
  static constexpr Word kHaveOperand = Word{spv::MemoryAccessAlignedMask} | spv::MemoryAccessMakePointerAvailableMask |
                                       spv::MemoryAccessMakePointerVisibleMask |
                                       spv::MemoryAccessAliasScopeINTELMaskMask | spv::MemoryAccessNoAliasINTELMaskMask;
  static size_t size_of(WordSpan words) { return words.empty() ? 0 : 1 + std::popcount(words[0] & kHaveOperand); }

  WordSpan words_;
};

// The type of the value that a load, store or atomic reads or writes.
inline Type accessed_type(const Module& module, const Instruction& access) {
  if (!access.is(spv::OpStore, spv::OpAtomicStore)) return module.type(access.type());
  return module.type_of(access.operand(access.is(spv::OpStore) ? 1 : 3));
}

// The scope at which an atomic on a buffer is seen by every invocation that could see a plain access.
inline Word buffer_scope(const Module& module) {
  return module.uses_vulkan_memory_model() ? spv::ScopeQueueFamily : spv::ScopeDevice;
}

}  // namespace spvguard
