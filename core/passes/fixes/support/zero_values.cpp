#include "core/passes/fixes/support/zero_values.h"

#include <algorithm>

namespace spvguard::fixes {
namespace {

constexpr uint64_t kLongestBuiltArray = 1024;

Id null_address(Builder& b, Type pointer) {
  if (b.module().has_capability(spv::CapabilityInt64)) {
    return b.emit(spv::OpConvertUToPtr, pointer, {b.constant(b.uint_type(64), 0)});
  }
  // With only the EXT extension, nothing but a 64-bit integer can become an address.
  if (b.module().version() < spirv_version(1, 5) && !b.module().has_extension("SPV_KHR_physical_storage_buffer")) {
    return b.emit(spv::OpUndef, pointer, {});
  }
  return b.emit(spv::OpBitcast, pointer, {b.null(b.vector_type(b.uint_type(), 2))});
}

}  // namespace

ZeroValues::Form ZeroValues::form_of(Type type) {
  if (type.is_scalar() || type.is(spv::OpTypeVector, spv::OpTypeMatrix)) {
    return type.is_storage_only() ? Form::None : Form::Null;
  }
  if (type.is_pointer())
    return type.storage_class() == spv::StorageClassPhysicalStorageBuffer ? Form::Built : Form::None;
  if (!type.is(spv::OpTypeStruct, spv::OpTypeArray)) return Form::None;
  if (const auto known = forms_.find(type); known != forms_.end()) return known->second;

  Form form = Form::Null;
  for (size_t part = 0; part < (type.is_struct() ? *type.length() : 1); ++part) {
    form = std::max(form, form_of(type.member(part)));
  }
  if (form == Form::Built && !type.is_struct() && type.length().value_or(~uint64_t{0}) > kLongestBuiltArray) {
    form = Form::None;
  }
  return forms_[type] = form;
}

Id ZeroValues::build(Builder& b, Type type, std::unordered_map<Id, Id>& built) {
  if (form_of(type) != Form::Built) return b.null(type);
  if (const auto known = built.find(type); known != built.end()) return known->second;
  if (type.is_pointer()) return built[type] = null_address(b, type);
  Words parts(*type.length());
  for (size_t part = 0; part < parts.size(); ++part) parts[part] = build(b, type.child(part), built);
  return built[type] = b.construct(type, parts);
}

Id ZeroValues::zero(Builder& b, Type type) {
  if (type.is_scalar() || type.is_vector()) return b.null(type);
  std::unordered_map<Id, Id> built;
  return build(b, type, built);
}

}  // namespace spvguard::fixes
