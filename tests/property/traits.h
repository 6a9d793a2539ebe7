// What a trial has besides a plain shader, as glslang writes it, on a plain device.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

namespace spvguard::property {

enum class Trait : uint8_t {
  // In the program.
  BufferArray,
  Image,
  ImageArray,
  NonUniform,
  Crowd,  // Every invocation runs, and not just one.
  LongCopy,
  NarrowIndices,
  // In the device.
  Robust,        // The application turns on the device's robustness.
  DeviceGuards,  // The device has robustBufferAccess2, and the rewrite may rely on that.
  HarmlessOverreads,
  // In what the rewrite is told of the pipeline.
  Specialized,
  CountConstants,
  // In the module's spelling.
  MixedSignedness,
  PointerCopies,
  Linked,
  DecorationGroups,
  ImpliedCapabilities,
};

inline constexpr auto kTraitNames = std::to_array<std::string_view>(
    {"a buffer array", "an image", "an image array", "non-uniform descriptors", "many invocations", "a long copy",
     "narrow indices", "robustness", "the device's guards", "harmless overreads", "known specialization",
     "counts as constants", "mixed signedness", "pointer copies", "a linked module", "decoration groups",
     "implied capabilities"});

inline constexpr auto kTraits = [] {
  std::array<Trait, kTraitNames.size()> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Trait>(i);
  return all;
}();

constexpr std::string_view name(Trait trait) { return kTraitNames[static_cast<size_t>(trait)]; }

class Traits {
 public:
  bool has(Trait trait) const { return bits_[static_cast<size_t>(trait)]; }
  void set(Trait trait, bool value = true) { bits_[static_cast<size_t>(trait)] = value; }

 private:
  std::bitset<kTraitNames.size()> bits_;
};

// What the device offers. The defaults are for the trials that run on none.
struct Abilities {
  bool image_arrays = true;
  bool non_uniform = true;  // Also runtime arrays of descriptors.
  bool robustness = true;   // robustBufferAccess2 and robustImageAccess2.
  bool is_software = true;
  uint32_t max_uniform_range = 1U << 16;
};

}  // namespace spvguard::property
