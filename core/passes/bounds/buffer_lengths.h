// Finds out whether a shader may ask a buffer's length with OpArrayLength, and in how many bits.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/analysis/pointer_paths.h"
#include "core/passes/context.h"

namespace spvguard::bounds {

class BufferLengths {
 public:
  explicit BufferLengths(PassContext& context);

  void enter(const Function& function);

  // The entry of Options::rangeless_buffers for the path's buffer. Null if there is none, and then the result lists the
  // binding in `assumed_ranges`. A pointer that cannot be traced to one variable counts as rangeless if any variable
  // that it could come from is.
  const RangelessBuffer* rangeless(const Path& path);

  // Whether the function's runtime arrays may reach past 4 GiB, for some entry point that calls it.
  bool has_64_bit_indexing() const { return wide_; }
  // The width in bits of OpArrayLength's result.
  uint32_t length_width() const { return wide_ ? 64 : 32; }
  // Why OpArrayLength cannot be used on the path's block; Remark::None if it can.
  Remark why_no_length(const Path& path);

 private:
  const RangelessBuffer* find(const Instruction& variable);

  PassContext& context_;
  Module& module_;
  std::unordered_map<Id, const RangelessBuffer*> found_;  // By variable, or by the type of a pointer of unknown origin.
  // The functions that entry points with and without 64-bit indexing call. Both are empty if none asks for it.
  std::unordered_set<Id> wide_functions_, narrow_functions_;
  bool wide_ = false, also_narrow_ = false;
};

// The workarounds for a driver's wrong lengths need OpGroupNonUniformBroadcastFirst. It came with SPIR-V 1.3, and such
// drivers have it only in compute, fragment, task and mesh shaders.
bool can_use_subgroup_broadcast(const Module& module);

// OpArrayLength or its untyped form, for the last member of `block_type`.
Id emit_array_length(Builder& b, Id block_pointer, Type block_type, uint32_t width);

}  // namespace spvguard::bounds
