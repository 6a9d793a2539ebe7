// A module as SPIRV-Tools' parser sees it, with decoration groups applied.
#pragma once

#include <spvguard/words.h>

#include <map>
#include <optional>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

namespace spvguard::test::checker {

using Id = Word;

// Newer than Debian 12's headers.
inline constexpr Word kOpTypeUntypedPointer = 4417, kOpUntypedVariable = 4418, kOpUntypedAccessChain = 4419,
                      kOpUntypedInBoundsAccessChain = 4420, kOpUntypedPtrAccessChain = 4423,
                      kOpUntypedInBoundsPtrAccessChain = 4424, kOpUntypedArrayLength = 4425,
                      kOpUntypedImageTexelPointer = 5126, kOpRawAccessChain = 5398;

struct Instruction {
  Word op = spv::OpNop;
  Id type = 0, id = 0;
  Id function = 0;            // The one that it is in.
  bool is_debug = false;      // Of a non-semantic instruction set.
  Words operands;             // The words after the type and the result.
  std::vector<size_t> ids;    // Which of those are ids.
  std::vector<size_t> masks;  // Which are memory operands or image operands.

  bool is(auto... ops) const { return ((op == static_cast<Word>(ops)) || ...); }
  bool is_between(Word first, Word last) const { return op >= first && op <= last; }
  bool is_atomic() const;
  Word operand(size_t place) const { return place < operands.size() ? operands[place] : 0; }
  std::string text_at(size_t place) const;

  // "%12 = OpLoad %11"
  std::string describe() const;
};

class ParsedModule {
 public:
  // By target and member, then by decoration: the first literal, or zero.
  using Decorations = std::map<std::pair<Id, Word>, std::map<Word, Word>>;
  static constexpr Word kWhole = ~Word{0};

  explicit ParsedModule(WordSpan words);

  Word version() const { return version_; }
  Id bound() const { return static_cast<Id>(places_.size()); }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  const Decorations& decorations() const { return decorations_; }

  // An OpNop if nothing defines the id.
  const Instruction& operator[](Id id) const { return instructions_[id < places_.size() ? places_[id] : 0]; }
  const Instruction& type_of(Id id) const { return (*this)[(*this)[id].type]; }
  bool defines(Id id) const { return !(*this)[id].is(spv::OpNop); }

  std::optional<Word> decoration(Id id, Word decoration, Word member = kWhole) const;
  bool has(Id id, Word which, Word member = kWhole) const { return decoration(id, which, member).has_value(); }
  bool declares(Word capability) const;

  // The low word of a constant that specialization cannot change.
  std::optional<Word> constant(Id id) const;
  // The type that a pointer type points to, or zero.
  Id pointee(Id type) const;
  // The type inside any arrays.
  const Instruction& innermost(Id type) const;
  // The storage class of a pointer value.
  std::optional<Word> storage_class(Id pointer) const;

 private:
  void apply(const Instruction& annotation);

  Word version_;
  std::vector<Instruction> instructions_{1};
  std::vector<size_t> places_;
  Decorations decorations_;
};

}  // namespace spvguard::test::checker
