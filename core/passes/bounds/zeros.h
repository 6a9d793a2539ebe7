#pragma once

#include <unordered_map>

#include "core/ir/builder.h"

namespace spvguard::bounds {

// The value that an out-of-bounds read gives.
class Zeros {
 public:
  // False for descriptors, logical pointers, cooperative matrices, storage-only matrices and types that we do not know.
  bool has_zero(Type type) { return type.is_scalar() || type.is_vector() || form_of(type) != Form::None; }
  // Not for storage-only types, which have no constants.
  Id zero(Builder& b, Type type);

 private:
  // A device address has no null constant, so it and whatever holds one must be built.
  enum class Form : uint8_t { Null, Built, None };

  Form form_of(Type type);
  Id build(Builder& b, Type type, std::unordered_map<Id, Id>& built);

  std::unordered_map<Id, Form> forms_;
};

// Whether OpSelect takes the type in every version of SPIR-V, with a constant of it.
inline bool is_selectable(Type type) {
  const Type scalar = type.scalar();
  return (scalar.is_bool() || scalar.is_int() || scalar.is_float()) && !type.is_storage_only();
}

}  // namespace spvguard::bounds
