// One SPIR-V instruction, and a range of them.
#pragma once

#include <initializer_list>
#include <iterator>
#include <string_view>

#include "core/ir/grammar.h"

namespace spvguard {

// A parameter type that takes a braced list, a vector or a span. It does not own the words, so never store one.
struct Operands : WordSpan {
  Operands() = default;
  Operands(std::initializer_list<Word> words) : WordSpan(std::data(words), words.size()) {}
  Operands(WordSpan words) : WordSpan(words) {}
  Operands(const Words& words) : WordSpan(words) {}
};

// One node of a module's list of instructions. It stays at its address for as long as the module lives, even once
// removed. Operands are numbered from the first word after the result type and id.
class Instruction {
 public:
  Op op() const { return op_; }
  Kind kind() const { return grammar_of(op_).kind; }
  bool takes_no_pointers() const { return grammar_of(op_).takes_no_pointers; }
  bool is_global_variable() const {
    return is(spv::OpVariable, newer::OpUntypedVariableKHR) && operand(0) != spv::StorageClassFunction;
  }
  bool is(std::convertible_to<Op> auto... ops) const { return ((op_ == static_cast<Op>(ops)) || ...); }

  Id id() const { return first_operand_ > 1 ? words_[first_operand_ - 1] : 0; }
  Id type() const { return first_operand_ == 3 ? words_[1] : 0; }

  size_t operand_count() const { return size() - first_operand_; }
  Word operand(size_t index) const { return words_[position(index)]; }
  void set_operand(size_t index, Word value) { words_[position(index)] = value; }

  // Those from `first` on; none if there are fewer.
  WordSpan operands(size_t first = 0) const {
    return first < operand_count() ? words().subspan(first_operand_ + first) : WordSpan{};
  }
  std::string_view string_operand(size_t index) const;
  WordSpan words() const { return {words_, size()}; }

  // Its word offset in the input. A new instruction takes the offset of the one that it was inserted before.
  uint32_t offset() const { return offset_; }

  Instruction& next() const { return *next_; }
  Instruction& previous() const { return *previous_; }
  bool removed() const { return mark_ == Mark::Removed; }
  // Whether it opens an `if` or a loop that the builder has made since the last Module::repair_blocks.
  bool opens_new_construct() const { return mark_ == Mark::ConstructStart; }

 private:
  friend class Module;
  friend class Reader;
  friend class Builder;
  friend class BlockRepair;

  // The builder marks the two ends of each construct that it puts in the middle of a block, for the block repair.
  enum class Mark : uint8_t { None, Removed, ConstructStart, ConstructEnd };

  // The caller links it into the list.
  Instruction(Word* words, Op op, uint8_t first_operand, uint32_t offset)
      : words_(words), offset_(offset), op_(static_cast<uint16_t>(op)), first_operand_(first_operand) {}

  size_t size() const { return words_[0] >> spv::WordCountShift; }
  size_t position(size_t index) const {
    if (index >= operand_count()) lacks_operand();
    return first_operand_ + index;
  }
  [[noreturn]] void lacks_operand() const;

  Word* words_;
  Instruction *previous_, *next_;
  uint32_t offset_;
  uint16_t op_;
  uint8_t first_operand_;
  Mark mark_ = Mark::None;
};

// The instructions from one up to another. While walking them it is safe to remove the current one and to insert
// anywhere; what is inserted after the current one is visited.
class InstructionRange {
 public:
  class Iterator {
   public:
    explicit Iterator(Instruction* at) : at_(at) {}
    Instruction& operator*() const { return *at_; }
    Iterator& operator++() {
      at_ = &at_->next();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    Instruction* at_;
  };

  InstructionRange(Instruction& first, Instruction& end) : first_(&first), end_(&end) {}
  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(end_); }

 private:
  Instruction *first_, *end_;
};

// A string as a literal operand.
Words string_words(std::string_view text);

}  // namespace spvguard
