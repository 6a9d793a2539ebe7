// Types, pointers and copies, for the fixes that take an access apart.
#pragma once

#include "core/analysis/type_contains.h"
#include "core/ir/builder.h"

namespace spvguard::fixes {

// A part of what a typed or untyped pointer points to.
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

// An array's length as a 32-bit unsigned value, whatever specialization makes of it.
Id length_of(Builder& b, Type array);

// The value at another width, or with or without its layout.
Id converted(Builder& b, Type type, Id value);

}  // namespace spvguard::fixes
