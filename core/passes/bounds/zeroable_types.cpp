// Builds the zero of a type that may hold device addresses.
#include "core/passes/bounds/zeroable_types.h"

namespace spvguard::bounds {
namespace {

Id zero_with_addresses(Builder& b, Type type, TypeContains& holds_address) {
  if (!holds_address(type)) return b.null(type);
  if (type.is_pointer()) return b.emit(spv::OpConvertUToPtr, type, {b.constant(b.uint_type(64), 0)});
  const Budget::DepthGuard depth_guard(b.module().budget());
  const uint64_t length = type.length().value_or(0);
  if (length > UINT16_MAX - 3) throw BadModule("it loads an array of more than 65,532 addresses at once");
  Words parts;
  for (size_t at = 0; at < length; ++at)
    parts.push_back(at > 0 && type.is_array() ? parts[0] : zero_with_addresses(b, type.child(at), holds_address));
  return b.construct(type, parts);
}

}  // namespace

Id zero_of(Builder& b, Type type) {
  if (!type.is_pointer() && !type.is_array() && !type.is_struct()) return b.null(type);
  TypeContains holds_address([&](Type part) {
    b.module().budget().spend(Budget::kLookUp);
    return part.is_pointer();
  });
  return zero_with_addresses(b, type, holds_address);
}

}  // namespace spvguard::bounds
