// What each opcode's words mean, from a table generated from the SPIR-V grammar.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/ir/spirv.h"

namespace spvguard {

// The class of an opcode. The values up to Type are in the order of a module's sections.
enum class Kind : uint8_t {
  Capability,
  Extension,
  Import,
  MemoryModel,
  EntryPoint,
  ExecutionMode,
  Source,
  Name,
  Processed,
  Annotation,
  Type,
  Constant,
  Terminator,
  Image,
  Atomic,
  Other,
  Unknown,
};

struct alignas(4) Grammar {
  Kind kind = Kind::Unknown;
  uint8_t min_words = 1;
  uint8_t first_operand = 1;  // 2 after a result id, 3 after a result type and id.
  bool takes_no_pointers : 1 =
      false;  // Arithmetic and the like, which uses no pointer or descriptor and indexes nothing. The analyses skip it.
  // The reader notes where these are: types, calls, the start and end of a function, and unknown opcodes.
  bool is_listed : 1 = true;
};

// The last entry is that of an unknown opcode, and serves every larger one too.
inline constexpr size_t kTabledOpcodes = 8192;
extern const std::array<Grammar, kTabledOpcodes> kGrammar;

inline size_t table_index(Op op) { return std::min<size_t>(op, kTabledOpcodes - 1); }
inline const Grammar& grammar_of(Op op) { return kGrammar[table_index(op)]; }

// A letter for each operand after the result. Words past the last letter are literals.
//   i  an id            I  ids to the end        l  a literal        s  a string
//   m  memory operands  o  a literal, then ids   w  a switch's cases p  pairs of an id and a literal
//   c  an opcode, then that opcode's operands
const char* operand_pattern(Op op);

// Declaring `capability` implicitly declares `implied`.
struct Implication {
  Word capability, implied;
};

// The direct ones only.
std::span<const Implication> implications_of(Word capability);

}  // namespace spvguard
