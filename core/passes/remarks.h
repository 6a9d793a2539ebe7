// The reasons and notes that a summary can give about an access, and a count of each.
#pragma once

#include <spvguard/summary.h>

#include <array>
#include <cstdint>

namespace spvguard {

// The reasons come first, then the notes. Their ids and texts are in remarks.cpp.
enum class Remark : uint8_t {
  None,

  // Why an access is unprotected.
  BoundsOff,
  PointerArithmetic,
  UnsizedDeviceAddress,
  DeviceAddressWithoutRobustness,
  UnsizedArray,
  VariablePointer,
  UnreliableLength,
  UnknownDescriptorCount,
  DescriptorHeap,
  CooperativeMatrix,
  SizedCopy,
  WideUntypedAccess,
  UnknownInstruction,
  MayBeEmpty,
  UnsizedImage,
  NoDescriptorRange,
  RawAccessChain,
  WideLength,
  UnknownMeshGrid,
  SharedMeshFunction,
  NvMeshOutput,
  UncheckedAddress,
  UncheckedDescriptor,

  // Why the sanitizer does not see all of an access.
  NoRoomForShadow,
  PartlyShadowed,
  UnknownWorkgroupSize,
  UnfollowedRace,
  UnfollowedVariable,
  NoSubgroupBallot,
  TooManyPlaces,

  // Why an access stays plain although an atomic may touch its memory.
  MixedSizeAtomic,
  MissingAtomicFeature,
  UntrackedAtomic,
  NoAtomicForm,
  NonUniformAtomic,

  // How a guard differs from what its policy says.
  ClampedPointer,
  ClampedWithoutZero,
  PassedOnAddress,
  RoundedLength,
  VariableDescriptorCount,
};

inline constexpr Remark kFirstNote = Remark::ClampedPointer;
inline constexpr size_t kRemarkCount = static_cast<size_t>(Remark::VariableDescriptorCount) + 1;

class Remarks {
 public:
  void add(Remark remark) { ++counts_[static_cast<size_t>(remark)]; }
  void write_to(Summary& summary) const;

 private:
  std::array<uint32_t, kRemarkCount> counts_{};
};

}  // namespace spvguard
