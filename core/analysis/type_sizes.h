// Counts the scalars and the bytes of a type, with the array lengths that a pipeline's constants give.
#pragma once

#include <optional>
#include <unordered_map>

#include "core/analysis/specialized_values.h"

namespace spvguard {

class TypeSizes {
 public:
  TypeSizes(const Module& module, SpecializedValues& constants) : module_(module), constants_(constants) {}

  std::optional<uint32_t> length(Type type);

  // A device address counts as one scalar. Nothing for a type that is opaque, unsized or huge.
  std::optional<uint32_t> scalars(Type type) { return sizes_of(type).scalars; }
  // How many scalars come before a member or element, if that is known.
  std::optional<uint32_t> scalars_before(Type container, uint64_t index);

  // At least as many as a driver may take for it in workgroup memory, padding included.
  std::optional<uint64_t> bytes(Type type) { return sizes_of(type).bytes; }

 private:
  struct Sizes {
    std::optional<uint32_t> scalars;
    std::optional<uint64_t> bytes;
    uint64_t alignment = 1;
    Words member_starts;  // In scalars, as far as they are known.
  };

  const Sizes& sizes_of(Type type);
  Sizes of_struct(Type type);
  Sizes of_sequence(Type type);

  const Module& module_;
  SpecializedValues& constants_;
  std::unordered_map<Id, Sizes> known_;
};

}  // namespace spvguard
