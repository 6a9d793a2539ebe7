// The device memory through which a rewritten shader learns what is really bound, and says where a finding happened.
//
// The state block is an array of 32-bit words that only the host writes. A shader gets from a command to a resource in
// three steps:
//
//     two push constants  ->  a BoundSet for each set  ->  a BoundDescriptor  ->  the table of tickets
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace spvguard {

inline constexpr uint32_t kStateWords = 1U << 24;
inline constexpr uint32_t kMaxBoundSets = 32;

// What the host pushes before each draw or dispatch. With both zero, nothing is known and every check passes.
struct CommandConstants {
  uint32_t sets = 0;    // The word at which the command's BoundSets start, indexed by set number.
  uint32_t number = 0;  // Copied to a FindingRecord, and otherwise unused.
};

// BoundSet::descriptors where no set of the pipeline's layout is bound. Any use of it is a finding.
inline constexpr uint32_t kUnboundSet = 1;

struct BoundSet {
  // The word at which its BoundDescriptors start, in the order of their bindings. Zero if they are not known.
  uint32_t descriptors = 0;
  uint32_t inverted_count = 0;  // The complement of their number, so that zero is no limit.
};

// A ticket names a buffer, view or sampler. It is valid while the word `kTicketTable + (ticket & kTicketMask)` holds
// it.
inline constexpr uint32_t kTicketTable = 1U << 20, kTicketMask = (1U << 20) - 1;
inline constexpr uint32_t kNoTicket = 0;                 // The descriptor was never written. It must never be valid.
inline constexpr uint32_t kNullTicket = 1;               // A null descriptor. It must always be valid.
inline constexpr uint32_t kUntrackedTicket = INT32_MAX;  // Nothing is known of the resource. So must this.

// A flag in a buffer's range: a dynamic offset has moved the range's end past the buffer's, which the device does not
// know.
inline constexpr uint32_t kShortenedRange = 1U << 31;

struct BoundDescriptor {
  uint32_t ticket = kNoTicket;
  uint32_t range_or_sampler = kNoTicket;  // A buffer's range in bytes, up to INT32_MAX. Otherwise the sampler's ticket.
};

inline constexpr BoundDescriptor kUntrackedDescriptor{kUntrackedTicket, kUntrackedTicket};

// The start of the state block.
struct StateHeader {
  std::array<BoundSet, kMaxBoundSets> no_sets{};
  BoundDescriptor untracked = kUntrackedDescriptor;
  std::array<BoundSet, 2> heaps{};  // The resource heap and the sampler heap. Their counts are in bytes.
  uint64_t ring = 0;                // The device address of a FindingRing, aligned to 16 bytes.
  uint64_t heartbeat = 0;           // The same of a Heartbeat.
};

// Where one binding of a pipeline layout has its BoundDescriptors.
struct BoundBinding {
  uint32_t set = 0, binding = 0;
  uint32_t first = 0, count = 0;  // Among the set's descriptors. A set may have fewer.
  bool dynamic = false;           // It has dynamic offsets.
  bool operator==(const BoundBinding&) const = default;
};

// How VK_EXT_descriptor_heap maps some bindings to a heap. Element N of the Kth is at least `offset + (K + N) * stride`
// bytes into it.
struct HeapMapping {
  uint32_t set = 0, first_binding = 0, binding_count = 0;
  bool samplers = false, images = false, buffers = false;  // What it maps.
  uint32_t offset = 0, stride = 0;                         // A stride of zero says nothing.
  bool operator==(const HeapMapping&) const = default;
};

// What the host promises to do for the commands that run a shader.
struct BoundState {
  std::optional<uint32_t> push_offset;  // Of the CommandConstants, in bytes. With heaps there are none.
  std::vector<BoundBinding> bindings;   // Sorted by set and binding.
  std::vector<HeapMapping> heap_mappings;
  bool operator==(const BoundState&) const = default;
};

// What FindingRecord::resource_key is for a device address. The next two words are then the start of its buffer.
inline constexpr uint32_t kAddressKey = 1;
// The key of a binding. kArrayKeyBit is added if the shader declares an array there.
inline constexpr uint32_t kArrayKeyBit = 1U << 23;
constexpr uint32_t descriptor_key(uint32_t set, uint32_t binding) { return (set + 1) << 24 | binding % kArrayKeyBit; }

// What a site's first hit writes. The host may read it while it is half-written, so it ends in a checksum.
struct FindingRecord {
  uint32_t shader;                                   // The low half of what `allocate_slots` gave.
  uint32_t slot_start;                               // The site's slot, in words from the shader's first.
  uint32_t index_low, index_high, length, recorded;  // As in FindingSlot.
  CommandConstants command;
  std::array<uint32_t, 3> invocation;  // The top byte of the last one is the Stage.
  uint32_t call_path;                  // For `callers_of`.
  // The descriptor that was used last. It is the site's own only if the key is that of the site's set and binding.
  uint32_t resource_key, element, ticket;
  uint32_t checksum;
};

// An invocation writes this again and again for as long as it stays in its loops. Several may write it at once.
struct Heartbeat {
  static constexpr uint32_t kIterations = 1U << 12;  // Between two writes.

  CommandConstants command;
  uint32_t shader = 0;
  uint32_t loop = 0;        // Its place in Rewritten::loops, plus one.
  uint32_t is_running = 0;  // With Sanitizer::workgroups_beat, the start of a workgroup sets this alone.
  std::array<uint32_t, 3> padding{};
};

// The checksum starts as the record's number plus one. For each other word, it is multiplied by this and the word
// added.
inline constexpr uint32_t kChecksumFactor = 0x9E3779B1;

struct FindingRing {
  static constexpr uint32_t kRecords = 1U << 12;

  uint32_t begun;  // How many records shaders have started to write. Record N is at N modulo kRecords.
  std::array<uint32_t, 15> padding;
  std::array<FindingRecord, kRecords> records;
};

}  // namespace spvguard
