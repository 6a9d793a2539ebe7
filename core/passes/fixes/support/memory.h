// Helps the fixes that split an access to reach the parts of a variable, and to convert their values.
#pragma once

#include "core/analysis/type_contains.h"
#include "core/ir/builder.h"

namespace spvguard::fixes {

// A base pointer, typed or untyped, and the indices of one part of what it points to. `pointer` builds the access
// chain.
class MemoryView {
 public:
  MemoryView(Id pointer, Type whole) : base_(pointer), whole_(whole), type_(whole) {}

  Type type() const { return type_; }
  // `index` is an id, and for a struct a constant.
  MemoryView part(const Module& module, Id index) const;
  Id pointer(Builder& b) const;

 private:
  Id base_;
  Type whole_, type_;
  Words indices_;
};

inline bool is_device_address(Type type) {
  return type.is_pointer() && type.storage_class() == spv::StorageClassPhysicalStorageBuffer;
}

// Makes the invocations of `scope` wait for each other, and orders the kinds of memory in `semantics` within the
// workgroup.
void emit_barrier(Builder& b, Word scope, Word semantics);

// An array's length as a 32-bit unsigned value, whatever specialization makes of it.
Id length_of(Builder& b, Type array);

// Converts a value to `type`, which differs from its own in width, or in having offsets and strides.
Id converted(Builder& b, Type type, Id value);

}  // namespace spvguard::fixes
