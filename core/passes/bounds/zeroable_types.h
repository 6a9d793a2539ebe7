// Says for which types an out-of-bounds load can give zero, and an out-of-bounds store can be skipped.
#pragma once

#include "core/analysis/type_contains.h"
#include "core/ir/builder.h"

namespace spvguard::bounds {

class ZeroableTypes {
 public:
  explicit ZeroableTypes(bool null_addresses_are_caught = false) : null_addresses_(null_addresses_are_caught) {}

  // False for a storage-only matrix, which has no constants. Unless null addresses are caught, also false for a pointer
  // or a type that holds one: the next access would follow it, and SwiftShader crashes on a phi of addresses.
  bool has_zero(Type type) { return type.is_scalar() || type.is_vector() || !lacks_zero_(type); }
  // All invocations hold a cooperative matrix together, so they must agree on whether they write one. The same may be
  // true of a type that we do not know.
  bool may_skip_store(Type type) { return type.is_scalar() || !is_collective_(type); }

 private:
  static bool is_data(Type type) {
    return type.is_scalar() || type.is(spv::OpTypeVector, spv::OpTypeMatrix, spv::OpTypeArray, spv::OpTypeStruct);
  }

  bool null_addresses_;
  TypeContains lacks_zero_{[this](Type type) {
    if (type.is_pointer()) return !null_addresses_ || type.storage_class() != spv::StorageClassPhysicalStorageBuffer;
    // An array of addresses is zeroed one element at a time, so its length must be known.
    if (null_addresses_ && type.is_array() && !type.length() && !type.innermost().is_scalar()) return true;
    return !is_data(type) || type.is_storage_only();
  }};
  TypeContains is_collective_{[](Type type) { return !is_data(type) && !type.is_pointer(); }};
};

// The zero of a type that has one. SPIR-V has no constant for a null device address, so that takes instructions.
Id zero_of(Builder& b, Type type);

// Whether OpSelect takes the type in every version of SPIR-V, with a constant of it.
inline bool is_selectable(Type type) {
  const Type scalar = type.scalar();
  return (scalar.is_bool() || scalar.is_int() || scalar.is_float()) && !type.is_storage_only();
}

}  // namespace spvguard::bounds
