// The places where a rewritten shader counts failed checks, and the memory that it counts them in.
#pragma once

#include <spvguard/identity.h>
#include <spvguard/options.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// `Loop` is a loop that ran into the `loop_limit` fix.
enum class Operation : uint8_t { Read, Write, Atomic, Loop };

// What a site's index counts.
enum class Axis : uint8_t { Index, X, Y, Z, Layer, Level, Sample, Iteration };

constexpr std::string_view name(Operation operation) {
  return std::to_array<std::string_view>({"read", "write", "atomic", "loop"})[static_cast<size_t>(operation)];
}

constexpr std::string_view name(Axis axis) {
  return std::to_array<std::string_view>(
      {"index", "x", "y", "z", "layer", "level", "sample", "iteration"})[static_cast<size_t>(axis)];
}

// One checked index of one access. Its strings come from the module, and may hold any bytes.
struct Site {
  Operation operation = Operation::Read;
  MemoryClass memory = MemoryClass::Local;
  Axis axis = Axis::Index;
  bool signed_index = false;
  bool proven = false;  // Only `verify_proofs` kept it, so a hit is a fault in spvguard.

  // The access's word offset in the input, and which of its indices this is. Every index that could need a check
  // counts, whether it got one or not. So with the operation they name the site under any settings, for as long as the
  // shader's hash holds. Several sites have one name if the rewrite copied or split their access.
  uint32_t offset = 0, ordinal = 0;

  std::vector<EntryPointName> entry_points;  // Those that reach the access.
  std::string variable;                      // Its name, or its block's; may be empty.
  std::string member;                        // The path from it to what is indexed: `lights[].colors`.
  std::optional<uint32_t> set, binding;
  std::string file;  // Empty, with line 0, without debug information.
  uint32_t line = 0;

  // Its place among the checks that were emitted at `offset`. Older baselines name a site by this.
  uint32_t emitted_ordinal = 0;
};

// What the GPU writes for one site.
struct FindingSlot {
  uint32_t hits;  // Wraps around.
  // Its lowest bit is set once the first hit has written the words below. Its other bits are those of the length above
  // the low 32.
  uint32_t recorded;
  uint32_t index_low, index_high, length;  // A signed index is sign-extended to 64 bits.
};

}  // namespace spvguard
