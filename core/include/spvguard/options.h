// What a rewrite is asked to do.
#pragma once

#include <spvguard/addresses.h>
#include <spvguard/device_state.h>
#include <spvguard/features.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

enum class Policy : uint8_t {
  Zero,    // An out-of-bounds read or atomic gives zero, and a write does nothing.
  Clamp,   // The index becomes the last valid one.
  Driver,  // The access stays as it is, for the device's robustness to handle. Reporting still counts it.
  Off,
};

enum class MemoryClass : uint8_t { Storage, Uniform, Image, Descriptor, Local };

inline constexpr auto kPolicyNames = std::to_array<std::string_view>({"zero", "clamp", "driver", "off"});
inline constexpr auto kMemoryClassNames =
    std::to_array<std::string_view>({"storage", "uniform", "image", "descriptor", "local"});

constexpr std::string_view name(Policy policy) { return kPolicyNames[static_cast<size_t>(policy)]; }
constexpr std::string_view name(MemoryClass memory) { return kMemoryClassNames[static_cast<size_t>(memory)]; }

// A policy for each class of memory.
class Policies {
 public:
  constexpr Policies() : Policies(Policy::Zero) {}
  constexpr explicit Policies(Policy all) { by_class_.fill(all); }
  constexpr Policy& operator[](MemoryClass memory) { return by_class_[static_cast<size_t>(memory)]; }
  constexpr Policy operator[](MemoryClass memory) const { return by_class_[static_cast<size_t>(memory)]; }
  constexpr bool operator==(const Policies&) const = default;

 private:
  std::array<Policy, kMemoryClassNames.size()> by_class_{};
};

// The accesses that the device's robustness already covers, because the application turned it on. The rewrite adds only
// the checks that the device would miss.
struct LeftToDriver {
  bool uniform_tails = false;  // An array at the end of a uniform block, under any buffer robustness.
  bool images = false;         // robustImageAccess2.
  bool texel_buffers = false;  // robustBufferAccess2.
  // robustBufferAccess2: a storage buffer's last element where the descriptor's range holds only part of it, and an
  // OpRawAccessChainNV that asks for robustness.
  bool storage_ends = false;
  bool cooperative_matrices = false;  // cooperativeMatrixRobustBufferAccess.
  bool operator==(const LeftToDriver&) const = default;
};

// The length of a runtime descriptor array, which only the pipeline's layout knows.
struct DescriptorCount {
  uint32_t set = 0, binding = 0, count = 0;
  bool variable = false;  // Each descriptor set chooses its own count, so this one is an upper bound.
  bool operator==(const DescriptorCount&) const = default;
};

// A buffer binding that has no descriptor with a range: an inline uniform block, or a buffer that a descriptor heap
// maps by address or onto other data. No robustness covers it, and a shader may not ask its length.
struct RangelessBuffer {
  uint32_t set = 0, binding = 0;
  // A heap may map each kind of buffer at one binding in its own way.
  bool uniform = true, read_only_storage = true, writable_storage = true;
  uint32_t size = 0;  // In bytes, if the layout says.
  bool operator==(const RangelessBuffer&) const = default;
};

// What the device is sure to do in the pipelines that will run the output. The rewrite relies on it to make checks
// cheaper. Unlike LeftToDriver, it changes no result, except as docs/reference/rewrites.md says.
struct DeviceGuards {
  // Storage buffers have robustBufferAccess2. Under Policy::Zero, and with reporting off, an index into a runtime array
  // then gets only a cap, so that its byte offset cannot wrap.
  bool storage = false;
  // The device may round a storage buffer's range up to a multiple of this many bytes, and OpArrayLength does not.
  // Arrays whose elements do not end on such a multiple keep their checks.
  uint32_t storage_rounding = 1;
  // Uniform buffers have robustBufferAccess2. This matters only together with LeftToDriver::uniform_tails.
  bool uniform = false;
  // A read past a storage buffer's range cannot fault, whatever it gives. A checked load then needs no branch.
  bool harmless_overreads = false;
  bool operator==(const DeviceGuards&) const = default;
};

// The value that a pipeline gives to a 32-bit specialization constant.
struct SpecializationValue {
  uint32_t id = 0, bits = 0;
  bool operator==(const SpecializationValue&) const = default;
};

// The SpecId that holds a binding's descriptor count under Options::descriptor_counts_as_constants. Nothing if the set
// or binding number is too high to have one.
constexpr std::optional<uint32_t> descriptor_count_constant(uint32_t set, uint32_t binding) {
  if (set >= 64 || binding >= 1U << 16) return std::nullopt;
  return 0x53400000U | set << 16 | binding;
}

// The device's maxMeshWorkGroupCount and maxMeshWorkGroupTotalCount. The defaults are the least that Vulkan allows.
struct MeshGridLimits {
  std::array<uint32_t, 3> each{65535, 65535, 65535};
  uint32_t total = 1U << 22;
  bool operator==(const MeshGridLimits&) const = default;
};

// The checks of what invocations do to each other and to numbers. They change no result, and all but `heartbeat` need
// Options::allocate_slots. They work out the lengths of arrays from Options::specialization.
struct Sanitizer {
  bool races = false, uninitialized = false, nan = false, arithmetic = false, divergence = false;

  // The device address of a 64-bit word that holds the address of a Heartbeat. If set, a loop that runs long says so
  // there. The output then needs the same features as with `allocate_slots`.
  uint64_t heartbeat = 0;
  uint32_t heartbeat_shader = 0;  // For Heartbeat::shader.
  // Some workgroups also say that they have started. A software driver compiles while a command runs, which is no hang.
  bool workgroups_beat = false;

  // The device's maxComputeSharedMemorySize. What the shader leaves of it holds the shadow of its workgroup memory.
  uint32_t workgroup_bytes = 16384;
  // A bit for each Stage in which the device has subgroup ballots. The output may then be SPIR-V 1.3.
  uint32_t ballot_stages = 0;
  bool subgroup_arithmetic = false;

  bool reports() const { return races || uninitialized || nan || arithmetic || divergence; }
  bool operator==(const Sanitizer&) const = default;
};

// Gives the device address of `count` consecutive zeroed FindingSlots, or nothing if there is no room.
using SlotAllocator = std::function<std::optional<uint64_t>(uint32_t count)>;

struct Options {
  Policies bounds;
  LeftToDriver left_to_driver;
  std::vector<DescriptorCount> descriptor_counts;
  bool atomics = true;

  // Names from the table of fixes. Their order does not matter.
  std::vector<std::string> fixes;
  uint32_t loop_limit = 1U << 20;

  // The features that are enabled on the device.
  FeatureSet features = FeatureSet::all();
  // The device has Vulkan 1.2 or VK_EXT_descriptor_indexing, so NonUniform may be added to a module that is older than
  // SPIR-V 1.5.
  bool descriptor_indexing = false;
  // The driver's OpArrayLength gives every invocation the length of one invocation's buffer, even for a NonUniform
  // descriptor. lavapipe's does. The workaround needs subgroup ballots, so set this only if the device has them.
  bool array_length_ignores_non_uniform = false;

  // Set this to turn reporting on, so that the shader counts its failed checks. It is called at most once, and only for
  // a module that has checks. The output then needs bufferDeviceAddress, and the features for stores and atomics in its
  // stages.
  SlotAllocator allocate_slots;
  // For testing spvguard itself, with reporting on. An index that was proven to be in bounds is checked anyway, and a
  // failure is counted but changes nothing.
  bool verify_proofs = false;

  std::vector<RangelessBuffer> rangeless_buffers;
  // A descriptor heap's mappings tell read-only buffers from writable ones, so NonWritable must stay where it is.
  bool keep_non_writable = false;
  // The pipeline or shader object has VK_EXT_shader_64bit_indexing's flag. An entry point may also ask for that itself.
  bool indexing_64_bit = false;
  // The driver's atomics on buffers ignore NonUniform, as RADV's do, so such an access must stay plain.
  bool atomics_ignore_non_uniform = false;
  uint32_t max_uniform_range = UINT32_MAX;  // The device's maxUniformBufferRange.

  DeviceGuards device_guards;
  // If set, proofs may use the values of specialization constants. One that is not listed has its default. The output
  // is then right only for pipelines that agree on the constants in Rewritten::specialization_ids.
  std::optional<std::vector<SpecializationValue>> specialization;
  // A runtime descriptor array with no entry in `descriptor_counts` is checked against a new specialization constant,
  // so that one output serves every layout. See Rewritten::count_constants.
  bool descriptor_counts_as_constants = false;

  // Without this, a task shader's grid is unprotected unless it is small enough for every device.
  std::optional<MeshGridLimits> max_mesh_grid;

  // Set this to check each access through a device address against the buffers that exist. It is called only for a
  // module that has such an access. The output then needs shaderInt64.
  AddressTableSource address_table;

  // The device address of a state block. With one, a site's first hit also writes a FindingRecord, and `allocate_slots`
  // must give the address of a 64-bit word that holds the slots' address.
  uint64_t state_block = 0;
  // It needs a state block. The output then reads CommandConstants, so the pipeline's layout must have room for them.
  std::optional<BoundState> bound_state;
  bool check_descriptors = false, check_ranges = false;  // Both need `bound_state`.
  // The device has nullDescriptor. An overrun of a null descriptor is then counted at a site of its own.
  bool null_descriptors = false;
  // The driver ends a shader's loops after so many iterations in all, and counts even a loop in a branch that is not
  // taken. lavapipe 22 does. A record is then never written in a loop, so a large shader compiles slowly.
  bool loops_share_a_limit = false;

  Sanitizer sanitizer;
  // `loop_limit` counts the iterations of all of an invocation's loops together.
  bool loop_limit_per_invocation = false;
  // For `tess_factor_clamp`. The default is the least that maxTessellationGenerationLevel may be.
  uint32_t tess_factor_limit = 64;
  // The driver runs a subgroup in lockstep, and takes its control barrier for the workgroup's. lavapipe does.
  bool subgroup_barriers_wait_for_workgroup = false;
  // A fragment shader paints magenta, so that one can see what it draws.
  bool highlight = false;
  // The driver takes the first `if` of a loop that it partly unrolls for the loop's exit, as Mesa did before
  // version 26. Loops in which a check comes first are then marked DontUnroll.
  bool unrolls_at_first_branch = false;
};

}  // namespace spvguard
