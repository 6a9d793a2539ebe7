// The device features that a rewrite may depend on. The core knows them by name only.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace spvguard {

enum class Feature : uint8_t {
  BufferInt64Atomics,
  SharedInt64Atomics,
  BufferFloat16Atomics,
  SharedFloat16Atomics,
  BufferFloat32Atomics,
  SharedFloat32Atomics,
  BufferFloat64Atomics,
  SharedFloat64Atomics,
  DemoteToHelperInvocation,
  UniformBufferArrayNonUniformIndexing,
  SampledImageArrayNonUniformIndexing,
  StorageBufferArrayNonUniformIndexing,
  StorageImageArrayNonUniformIndexing,
  InputAttachmentArrayNonUniformIndexing,
  UniformTexelBufferArrayNonUniformIndexing,
  StorageTexelBufferArrayNonUniformIndexing,
  Int64,
};

// Each feature's member in Vulkan's feature structs, in the order above.
inline constexpr auto kFeatureNames = std::to_array<std::string_view>({
    "shaderBufferInt64Atomics",
    "shaderSharedInt64Atomics",
    "shaderBufferFloat16Atomics",
    "shaderSharedFloat16Atomics",
    "shaderBufferFloat32Atomics",
    "shaderSharedFloat32Atomics",
    "shaderBufferFloat64Atomics",
    "shaderSharedFloat64Atomics",
    "shaderDemoteToHelperInvocation",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderInputAttachmentArrayNonUniformIndexing",
    "shaderUniformTexelBufferArrayNonUniformIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "shaderInt64",
});

constexpr std::string_view name(Feature feature) { return kFeatureNames[static_cast<size_t>(feature)]; }

class FeatureSet {
 public:
  constexpr FeatureSet() = default;
  constexpr FeatureSet(std::initializer_list<Feature> features) {
    for (const Feature feature : features) add(feature);
  }
  static constexpr FeatureSet all() {
    FeatureSet set;
    set.bits_ = (uint32_t{1} << kFeatureNames.size()) - 1;
    return set;
  }

  constexpr bool has(Feature feature) const { return (bits_ & bit(feature)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr uint32_t bits() const { return bits_; }
  constexpr void add(Feature feature) { bits_ |= bit(feature); }
  constexpr void add(FeatureSet other) { bits_ |= other.bits_; }
  constexpr void remove(Feature feature) { bits_ &= ~bit(feature); }
  constexpr bool operator==(const FeatureSet&) const = default;

 private:
  static constexpr uint32_t bit(Feature feature) { return uint32_t{1} << static_cast<unsigned>(feature); }
  uint32_t bits_ = 0;
};

// What atomic promotion can make use of.
inline constexpr FeatureSet kAtomicFeatures{Feature::BufferInt64Atomics,   Feature::SharedInt64Atomics,
                                            Feature::BufferFloat16Atomics, Feature::SharedFloat16Atomics,
                                            Feature::BufferFloat32Atomics, Feature::SharedFloat32Atomics,
                                            Feature::BufferFloat64Atomics, Feature::SharedFloat64Atomics};

}  // namespace spvguard
