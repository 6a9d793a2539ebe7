// Describes a SPIR-V type: its kind, its parts and its size.
#pragma once

#include <optional>

#include "core/ir/instruction.h"

namespace spvguard {

class Module;

// A view of a type's declaration. It converts to the type's id.
class Type {
 public:
  Type(const Module& module, const Instruction& declaration) : module_(&module), declaration_(&declaration) {}

  Id id() const { return declaration_->id(); }
  operator Id() const { return id(); }
  const Instruction& declaration() const { return *declaration_; }
  Op op() const { return declaration_->op(); }
  bool is(std::convertible_to<Op> auto... ops) const { return declaration_->is(ops...); }

  bool is_bool() const { return is(spv::OpTypeBool); }
  bool is_int() const { return is(spv::OpTypeInt); }
  // IEEE 754 only: not bfloat16 or the 8-bit encodings.
  bool is_float() const { return is(spv::OpTypeFloat) && declaration_->operand_count() == 1; }
  bool is_scalar() const { return is(spv::OpTypeBool, spv::OpTypeInt, spv::OpTypeFloat); }
  bool is_vector() const { return is(spv::OpTypeVector); }
  bool is_struct() const { return is(spv::OpTypeStruct); }
  bool is_array() const { return is(spv::OpTypeArray, spv::OpTypeRuntimeArray); }
  bool is_pointer() const { return is(spv::OpTypePointer, newer::OpTypeUntypedPointerKHR); }

  // A vector's component type; any other type itself.
  Type scalar() const { return is_vector() ? element() : *this; }
  // Of a vector; 1 for any other type.
  uint32_t components() const { return is_vector() ? declaration_->operand(1) : 1; }
  // Of a number, or of a vector's components. It is from 1 to 64 even if a bad module has another type here.
  uint32_t width() const { return std::clamp(scalar().declaration_->operand(0), 1U, 64U); }
  bool is_signed() const { return scalar().is_int() && scalar().declaration_->operand(1) != 0; }

  // Of an array, matrix or vector.
  Type element() const { return member(0); }
  // What is left with every level of array taken off.
  Type innermost() const {
    Type inner = *this;
    while (inner.is_array()) inner = inner.element();
    return inner;
  }
  Type member(size_t index) const;
  // A struct's member, or else the element.
  Type child(size_t index) const { return member(is_struct() ? index : 0); }
  // Members, columns, components or elements. Nothing if a specialization constant or the buffer's size decides.
  inline std::optional<uint64_t> length() const;

  // Of a pointer.
  Word storage_class() const { return declaration_->operand(0); }
  Type pointee() const { return member(1); }

  // A struct that is a buffer or an interface block.
  bool is_block() const;
  // Whether a block of this type is a storage buffer. Before SPIR-V 1.3 that was a Uniform variable of a BufferBlock.
  bool is_storage_buffer_in(Word storage_class) const;
  // Whether it is an 8- or 16-bit scalar, vector or matrix in a module that has only the storage capability for that
  // width. Such a value can be loaded, stored and converted, but has no constants, arithmetic or phis.
  bool is_storage_only() const;

 private:
  const Module* module_;
  const Instruction* declaration_;
};

}  // namespace spvguard
