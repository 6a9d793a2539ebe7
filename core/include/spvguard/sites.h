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

// `Loop` is a loop that ran into the `loop_limit` fix. `Command` is a draw, dispatch or trace that did not end.
enum class Operation : uint8_t { Read, Write, Atomic, Loop, Compute, Barrier, Command };

inline constexpr auto kOperationNames =
    std::to_array<std::string_view>({"read", "write", "atomic", "loop", "compute", "barrier", "command"});

// What a site's index counts.
enum class Axis : uint8_t { Index, X, Y, Z, Layer, Level, Sample, Iteration };

// Which check a site makes.
enum class FindingKind : uint8_t {
  Bounds,
  LoopLimit,
  VertexCount,
  PrimitiveCount,
  VertexIndex,
  MeshGrid,
  AddressRange,
  NullAddress,
  DestroyedBuffer,
  UnknownAddress,
  MisalignedAddress,
  UnwrittenDescriptor,
  DestroyedResource,
  BoundRange,
  NullDescriptor,
  UnboundSet,
  Race,
  Uninitialized,
  Nan,
  Arithmetic,
  Divergence,
  Hang,
};

inline constexpr auto kFindingKindNames = std::to_array<std::string_view>({"bounds",
                                                                           "loop_limit",
                                                                           "vertex_count",
                                                                           "primitive_count",
                                                                           "vertex_index",
                                                                           "mesh_grid",
                                                                           "address_range",
                                                                           "null_address",
                                                                           "destroyed_buffer",
                                                                           "unknown_address",
                                                                           "misaligned_address",
                                                                           "unwritten_descriptor",
                                                                           "destroyed_resource",
                                                                           "bound_range",
                                                                           "null_descriptor",
                                                                           "unbound_set",
                                                                           "race",
                                                                           "uninitialized",
                                                                           "nan",
                                                                           "arithmetic",
                                                                           "divergence",
                                                                           "hang"});

// Tells apart the faults of one of the sanitizer's kinds.
enum class Cause : uint8_t {
  None,
  UnwrittenMemory,
  UndefinedValue,
  UnwrittenOutput,
  Operation,
  Input,
  Bits,
  Unknown,
  DivisionByZero,
  DivisionOverflow,
  Shift,
  BitField,
  FloatToInt,
  DescriptorIndex,
  Barrier,
  Timeout,
  DeviceLost,
};

inline constexpr auto kCauseNames = std::to_array<std::string_view>(
    {"", "unwritten_memory", "undefined_value", "unwritten_output", "operation", "input", "bits", "unknown",
     "division_by_zero", "division_overflow", "shift", "bit_field", "float_to_int", "descriptor_index", "barrier",
     "timeout", "device_lost"});

constexpr std::string_view name(Cause cause) { return kCauseNames[static_cast<size_t>(cause)]; }

constexpr std::string_view name(FindingKind kind) { return kFindingKindNames[static_cast<size_t>(kind)]; }

// Whether the check compares an index with a length, and so is numbered by that index's place in its access.
constexpr bool checks_an_index(FindingKind kind) {
  return kind == FindingKind::Bounds || kind == FindingKind::LoopLimit || kind == FindingKind::NullDescriptor;
}

// The ordinal of a check that is not of an index. Each kind has its own, above those of any access's indices.
constexpr uint32_t ordinal_of(FindingKind kind, Axis axis = Axis::Index) {
  return 1000 + 10 * static_cast<uint32_t>(kind) + static_cast<uint32_t>(axis);
}

constexpr uint32_t ordinal_of(FindingKind kind, Cause cause) {
  return ordinal_of(kind) + 1000 * static_cast<uint32_t>(cause);
}

constexpr std::string_view name(Operation operation) { return kOperationNames[static_cast<size_t>(operation)]; }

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

  // The access's word offset in the input, and which of its indices this is. The ordinal counts every index that could
  // need a check, whether or not it got one. So these two and the operation identify the site under any settings, as
  // long as the shader does not change. If the rewrite copied or split an access, several sites share them.
  uint32_t offset = 0, ordinal = 0;

  std::vector<EntryPointName> entry_points;  // Those that reach the access.
  std::string variable;                      // Its name, or its block's; may be empty.
  std::string member;                        // The path from it to what is indexed: `lights[].colors`.
  std::optional<uint32_t> set, binding;
  std::string file;  // Empty, with line 0, without debug information.
  uint32_t line = 0;

  // Counts only the checks that were emitted at `offset`. Older baselines identify a site by this.
  uint32_t emitted_ordinal = 0;

  FindingKind kind = FindingKind::Bounds;
  // Where `member` starts in its block, with every array index taken as 0. Set only if some part of it has no name.
  std::optional<uint32_t> byte_offset;

  std::string source;     // The text of its line, if the module embeds it.
  uint32_t function = 0;  // Its row in the CallTable.

  // These two are only for the sanitizer's kinds.
  Cause cause = Cause::None;
  std::string subject;  // One word for what is there: `sqrt`, `workgroup`, `branch`.
};

// A call of a function that has a site, or that leads to one.
struct Call {
  static constexpr uint32_t kUnknown = UINT32_MAX;

  std::string caller;  // The name of the function that makes the call; may be empty.
  std::string file;
  uint32_t line = 0;
  uint32_t caller_row = kUnknown;
};

// For each function, the calls of it. It is empty without Options::state_block.
using CallTable = std::vector<std::vector<Call>>;

// The calls that led to a site, innermost first. `path` is FindingRecord::call_path.
inline std::vector<Call> callers_of(const CallTable& table, const Site& site, uint32_t path) {
  std::vector<Call> calls;
  for (uint32_t row = site.function; row < table.size() && !table[row].empty(); row = calls.back().caller_row) {
    calls.push_back(table[row][path % table[row].size()]);
    path /= static_cast<uint32_t>(table[row].size());
  }
  return calls;
}

// What the GPU writes for one site.
struct FindingSlot {
  uint32_t hits;  // Wraps around.
  // Bit 0 is set once the first hit has written the three words below. The other bits hold the upper part of a 64-bit
  // length: `recorded >> 1` is `length >> 32`.
  uint32_t recorded;
  uint32_t index_low, index_high, length;  // A signed index is sign-extended to 64 bits.
};

}  // namespace spvguard
