// Reaches memory of the layer's own from a shader: an array of 32-bit words at a device address.
#pragma once

#include <array>

#include "core/ir/builder.h"

namespace spvguard {

// It needs no 64-bit integers, since an address is a vector of two words.
class DeviceWords {
 public:
  enum class View : uint8_t { ReadOnly, Writable };

  static Id address(Builder& b, uint64_t value);

  // A pointer to the array at the address.
  Id array_at(Builder& b, Id address, View view);

  static Id element(Builder& b, Id array, Id index) { return b.access_chain(array, {b.u32(0), index}); }
  static Id load(Builder& b, Id array, Id index) {
    return b.load(element(b, array, index), {spv::MemoryAccessAlignedMask, sizeof(Word)});
  }
  // The address that is stored at `location`.
  Id load_address(Builder& b, uint64_t location);

 private:
  std::array<Id, 2> pointer_types_{};  // By view.
};

}  // namespace spvguard
