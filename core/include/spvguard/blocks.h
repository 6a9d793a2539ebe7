// Where each member of a module's buffers and push constants lies. Lengths are those that the specialization constants'
// defaults give.
#pragma once

#include <spvguard/words.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace spvguard {

struct BlockMember {
  std::string name;  // Empty in a module without names.
  uint32_t type = 0, offset = 0;
  uint32_t matrix_stride = 0;  // Of the matrices that it is, or is an array of.
  bool row_major = false;
};

struct BlockType {
  enum class Kind : uint8_t { Scalar, Vector, Matrix, Array, Struct };

  Kind kind = Kind::Scalar;
  std::string scalar;    // As in SpecializationConstant. A device address is uint64.
  uint32_t element = 0;  // The type of a component, a column or an element.
  uint64_t length = 0;   // Zero for a runtime array.
  uint32_t stride = 0;   // Of an array.
  std::vector<BlockMember> members;
};

struct BlockVariable {
  std::string name, block_name;
  std::optional<uint32_t> binding;  // Nothing for push constants.
  uint32_t set = 0, type = 0;
};

struct Blocks {
  std::string error;  // Why the module could not be read.
  std::vector<BlockVariable> variables;
  std::map<uint32_t, BlockType> types;  // By id. A type's parts are all here, and none contains itself.
};

// Safe to call from any number of threads. The only exception is std::bad_alloc.
Blocks reflect_blocks(WordSpan module);

}  // namespace spvguard
