#pragma once

#include <unordered_map>

#include "core/ir/builder.h"

namespace spvguard::fixes {

// Makes the zero of a type.
class ZeroValues {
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

}  // namespace spvguard::fixes
