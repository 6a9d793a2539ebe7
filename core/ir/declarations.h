// Finds or adds types, constants and global variables.
#pragma once

#include "core/ir/module.h"

namespace spvguard {

// A Builder has all of these methods too.
class Declarations {
 public:
  explicit Declarations(Module& module) : module_(module) {}

  Module& module() const { return module_; }
  Type type_of(Id value) const { return module_.type_of(value); }

  Type void_type() { return intern_type(spv::OpTypeVoid, {}); }
  Type bool_type() { return cached_type(module_.bool_type_, spv::OpTypeBool, {}); }
  // For a width that the module does not use yet, the caller must add the capability.
  Type int_type(Word width, bool is_signed) { return intern_type(spv::OpTypeInt, {width, is_signed ? 1U : 0U}); }
  Type uint_type(Word width = 32) {
    return width == 32 ? cached_type(module_.uint_type_, spv::OpTypeInt, {32, 0}) : int_type(width, false);
  }
  Type float_type(Word width = 32) { return intern_type(spv::OpTypeFloat, {width}); }
  // For a count of 1, the component type itself.
  Type vector_type(Id component, Word count);
  // `component`, in a vector as long as `shape` if that is a vector.
  Type shaped_like(Type shape, Id component) { return vector_type(component, shape.components()); }
  Type pointer_type(Word storage_class, Id pointee) {
    return intern_type(spv::OpTypePointer, {storage_class, pointee});
  }
  Type function_type(Id result, Operands parameters);
  // A new array or struct, which shares its decorations with no other.
  Type new_type(Op op, Operands operands);
  // The type that a function variable needs to hold a value of `type`. From SPIR-V 1.4 on, that may have no offsets or
  // strides, so it is a copy of the type without them.
  Type variable_type(Type type);
  // The 32-bit scalar or vector type in which to work on a value whose own type is storage-only.
  Type widened_type(Type type);

  // An integer, cut to the type's width. For a vector type, every component has it.
  Id constant(Type type, uint64_t value);
  // The same for floats, rounded to the nearest.
  Id float_constant(Type type, double value);
  Id u32(Word value) { return constant(uint_type(), value); }
  Id boolean(bool value) { return module_.intern(value ? spv::OpConstantTrue : spv::OpConstantFalse, bool_type(), {}); }
  Id null(Id type) { return module_.intern(spv::OpConstantNull, type, {}); }
  // A constant of the same type as the value `like`, which is made of integers or of floats.
  Id splat(Id like, int64_t value);

  // The caller lists it in the interfaces that need it.
  Id global_variable(Word storage_class, Id type);

 protected:
  Module& module_;

 private:
  Type intern_type(Op op, Operands operands) { return module_.type(module_.intern(op, 0, operands)); }
  Type cached_type(Id& known, Op op, Operands operands) {
    if (!module_.try_definition(known)) known = module_.intern(op, 0, operands);
    return module_.type(known);
  }
  Type without_layout(Type type);
  Id from_bits(Type type, uint64_t bits);
};

}  // namespace spvguard
