// The id and the text of each remark. Scripts depend on the ids.
#include "core/passes/remarks.h"

namespace spvguard {
namespace {

struct Wording {
  Remark remark;
  const char* id;
  const char* text;
};

constexpr auto kWordings = std::to_array<Wording>({
    {Remark::BoundsOff, "bounds_off", "bounds checks are off for this class of memory"},
    {Remark::PointerArithmetic, "pointer_arithmetic", "pointer arithmetic has no array to be bounded by"},
    {Remark::UnsizedDeviceAddress, "unsized_device_address", "an unsized array behind a device address has no length"},
    {Remark::DeviceAddressWithoutRobustness, "device_address_left_to_driver",
     "no driver robustness covers a device address"},
    {Remark::UnsizedArray, "unsized_array",
     "a shader cannot ask the length of an unsized array in this kind of memory"},
    {Remark::VariablePointer, "variable_pointer",
     "a shader cannot ask the length of a runtime array through a variable pointer"},
    {Remark::UnreliableLength, "unreliable_length",
     "this driver gives a wrong length for a non-uniformly chosen buffer"},
    {Remark::UnknownDescriptorCount, "unknown_descriptor_count",
     "only the pipeline layout has the length of a runtime descriptor array"},
    {Remark::DescriptorHeap, "descriptor_heap", "a shader cannot ask the size of a descriptor heap"},
    {Remark::CooperativeMatrix, "cooperative_matrix",
     "only the first element of this kind of cooperative matrix or vector access is bounded"},
    {Remark::SizedCopy, "sized_copy", "only the start of a copy with a byte count is bounded"},
    {Remark::WideUntypedAccess, "wide_untyped_access",
     "only the start of an access through an untyped pointer is bounded, as it may be wider than the element"},
    {Remark::UnknownInstruction, "unknown_instruction", "it involves an instruction or type newer than this spvguard"},
    {Remark::MayBeEmpty, "may_be_empty", "it can only be clamped, which fails if its runtime array is empty"},
    {Remark::UnsizedImage, "unsized_image", "a shader cannot ask the size of this kind of image"},
    {Remark::NoDescriptorRange, "no_descriptor_range",
     "a buffer that is inline or mapped by address has no length to ask for, and no driver robustness"},
    {Remark::RawAccessChain, "raw_access_chain",
     "a raw access chain has no runtime array to be bounded by, or does not ask for the driver's robustness"},
    {Remark::WideLength, "wide_length",
     "its array may be longer than 32 bits can say, and the shader cannot ask in 64"},
    {Remark::UnknownMeshGrid, "unknown_mesh_grid", "only the device has the limits of a task shader's grid"},
    {Remark::SharedMeshFunction, "shared_mesh_function",
     "mesh shaders with different maxima share the code that sets their counts, so only the largest is kept to"},
    {Remark::NvMeshOutput, "nv_mesh_output", "the counts and vertex indices of VK_NV_mesh_shader are not checked"},
    {Remark::UncheckedAddress, "unchecked_address",
     "its device address is not checked, as the access has no fixed size or cannot be skipped"},
    {Remark::UncheckedDescriptor, "unchecked_descriptor",
     "its descriptor or range is not checked, as the descriptor cannot be traced or the access cannot be skipped"},
    {Remark::NoRoomForShadow, "no_room_for_shadow",
     "the shader leaves too little workgroup memory for the checks of races, barriers and uninitialized workgroup "
     "memory"},
    {Remark::PartlyShadowed, "partly_shadowed",
     "the shader leaves only enough workgroup memory to check the start of this variable for races and uninitialized "
     "reads"},
    {Remark::UnknownWorkgroupSize, "unknown_workgroup_size",
     "the size of the workgroup or of its memory is not known, so races, barriers and uninitialized workgroup memory "
     "are not checked"},
    {Remark::UnfollowedRace, "unfollowed_race",
     "it is not checked for races, as its pointer cannot be traced, its memory has aliases, or it is too wide"},
    {Remark::UnfollowedVariable, "unfollowed_variable",
     "its variable is not checked for uninitialized reads, as it is too large, has aliases, or its pointer is passed "
     "on"},
    {Remark::NoSubgroupBallot, "no_subgroup_ballot",
     "its descriptor's index is not checked for divergence, as the device has no subgroup ballots in this stage"},
    {Remark::TooManyPlaces, "too_many_places", "the shader has more instructions than the sanitizer can tell apart"},
    {Remark::MixedSizeAtomic, "mixed_size_atomic", "it stays plain: an atomic of another size overlaps it"},
    {Remark::MissingAtomicFeature, "missing_atomic_feature",
     "it stays plain: the device has no atomic loads and stores of its type"},
    {Remark::UntrackedAtomic, "untracked_atomic",
     "it stays plain: its pointer, or an atomic's, cannot be followed to a buffer or workgroup variable"},
    {Remark::NoAtomicForm, "no_atomic_form", "it stays plain: its instruction has no atomic form"},
    {Remark::NonUniformAtomic, "non_uniform_atomic",
     "it stays plain: the driver's atomics would use one invocation's buffer for all"},
    {Remark::ClampedPointer, "clamped_pointer", "clamped, not zeroed, because its pointer or descriptor is passed on"},
    {Remark::ClampedWithoutZero, "clamped_without_zero", "clamped, not zeroed, because its type has no usable zero"},
    {Remark::PassedOnAddress, "passed_on_address",
     "kept inside some buffer, but perhaps not its own, because its device address is passed on"},
    {Remark::RoundedLength, "rounded_length",
     "a raw access that is bounded only to within one element of its buffer's array"},
    {Remark::VariableDescriptorCount, "variable_descriptor_count",
     "bounded by a variable descriptor count, which is only an upper bound"},
});
static_assert(kWordings.size() + 1 == kRemarkCount);

}  // namespace

void Remarks::write_to(Summary& summary) const {
  for (const auto& [remark, id, text] : kWordings) {
    const uint32_t count = counts_[static_cast<size_t>(remark)];
    if (count) (remark < kFirstNote ? summary.reasons : summary.notes).push_back({id, text, count});
  }
}

}  // namespace spvguard
