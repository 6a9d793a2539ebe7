// What the pipeline lets a shader know about the size of its buffers.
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

  // Null if the path's buffer has a descriptor with a range, which the result then lists as assumed. A pointer that is
  // not seen to come from one variable counts as rangeless if any variable that it could come from is.
  const RangelessBuffer* rangeless(const Path& path);

  // Whether the function's runtime arrays may reach past 4 GiB, for some entry point that calls it.
  bool has_64_bit_indexing() const { return wide_; }
  // The width to ask a runtime array's length in.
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

// OpArrayLength or its untyped form, for the last member of `block_type`.
Id emit_array_length(Builder& b, Id block_pointer, Type block_type, uint32_t width);

}  // namespace spvguard::bounds
