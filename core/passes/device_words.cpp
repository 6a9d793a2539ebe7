// Declares the block types for those arrays, and what a module needs to use device addresses.
#include "core/passes/device_words.h"

namespace spvguard {
namespace {

Id declare_array(Module& module, DeviceWords::View view) {
  module.require_capability(spv::CapabilityPhysicalStorageBufferAddresses);
  module.require_extension("SPV_KHR_physical_storage_buffer", spirv_version(1, 5));
  module.memory_model().set_operand(0, spv::AddressingModelPhysicalStorageBuffer64);

  Declarations declare(module);
  Annotations& annotations = module.annotations();
  const Id array = declare.new_type(spv::OpTypeRuntimeArray, {declare.uint_type()});
  const Id block = declare.new_type(spv::OpTypeStruct, {array});
  annotations.add(array, spv::DecorationArrayStride, {sizeof(Word)});
  annotations.add(block, spv::DecorationBlock);
  annotations.add_to_member(block, 0, spv::DecorationOffset, {0});
  if (view == DeviceWords::View::ReadOnly) {
    // Together these let a driver move and merge the loads.
    annotations.add_to_member(block, 0, spv::DecorationNonWritable);
    annotations.add_to_member(block, 0, spv::DecorationRestrict);
  }
  return declare.pointer_type(spv::StorageClassPhysicalStorageBuffer, block);
}

}  // namespace

Id DeviceWords::address(Builder& b, uint64_t value) {
  return b.construct(b.vector_type(b.uint_type(), 2),
                     {b.u32(static_cast<Word>(value)), b.u32(static_cast<Word>(value >> 32))});
}

Id DeviceWords::array_at(Builder& b, Id address, View view) {
  Id& type = pointer_types_[static_cast<size_t>(view)];
  if (!type) type = declare_array(b.module(), view);
  return b.emit(spv::OpBitcast, type, {address});
}

Id DeviceWords::load_address(Builder& b, uint64_t location) {
  const Id halves = array_at(b, address(b, location), View::ReadOnly);
  return b.construct(b.vector_type(b.uint_type(), 2), {load(b, halves, b.u32(0)), load(b, halves, b.u32(1))});
}

}  // namespace spvguard
