// The table of buffers in which a rewritten shader looks up its device addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace spvguard {

// A table is an array of these in device memory. The first has the number of the others in `begin`, and a size of 0.
// The others are in ascending order and do not overlap.
struct AddressRange {
  uint64_t begin = 0;
  int64_t size = 0;  // Negated if the buffer has been destroyed.
  bool operator==(const AddressRange&) const = default;
};

// An address below this counts as null.
inline constexpr uint64_t kNullAddresses = 4096;

// A load that fails its check reads from the header instead, and its result is dropped.
inline constexpr uint64_t kAddressHeaderBytes = 1 << 16;

// Gives the device address of a header of that size, aligned to 256 bytes, or nothing if addresses cannot be checked.
// The header's first 64 bits are the device address of the current table. A table must not change while a shader that
// may have seen its address runs.
using AddressTableSource = std::function<std::optional<uint64_t>()>;

}  // namespace spvguard
