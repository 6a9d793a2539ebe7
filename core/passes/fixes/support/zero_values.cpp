// Builds null device addresses, and the composites that hold them.
#include "core/passes/fixes/support/zero_values.h"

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

bool ZeroValues::is_obstacle(Type type) {
  if (type.is_scalar() || type.is(spv::OpTypeVector, spv::OpTypeMatrix)) return type.is_storage_only();
  if (type.is(spv::OpTypeArray))
    return must_be_built_(type) && type.length().value_or(~uint64_t{0}) > kLongestBuiltArray;
  return !type.is_struct() && !is_device_address(type);
}

Id ZeroValues::build(Builder& b, Type type, std::unordered_map<Id, Id>& built) {
  if (!must_be_built_(type) || lacks_zero_(type)) return b.null(type);
  if (const auto known = built.find(type); known != built.end()) return known->second;
  if (type.is_pointer()) return built[type] = null_address(b, type);
  const Budget::DepthGuard depth_guard(b.module().budget());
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
