// Makes the zero value of a type, even one that OpConstantNull cannot have.
#pragma once

#include <unordered_map>

#include "core/passes/fixes/support/memory.h"

namespace spvguard::fixes {

class ZeroValues {
 public:
  // False for descriptors, logical pointers, cooperative matrices, storage-only matrices and types that we do not know.
  bool has_zero(Type type) { return type.is_scalar() || type.is_vector() || !lacks_zero_(type); }
  // Not for storage-only types, which have no constants.
  Id zero(Builder& b, Type type);

 private:
  bool is_obstacle(Type type);
  Id build(Builder& b, Type type, std::unordered_map<Id, Id>& built);

  // A device address has no null constant, so it and whatever holds one must be built.
  TypeContains must_be_built_{is_device_address};
  TypeContains lacks_zero_{[this](Type type) { return is_obstacle(type); }};
};

}  // namespace spvguard::fixes
