// An array of words in the workgroup memory that the shader leaves free. It is zero when the shader starts.
#pragma once

#include <unordered_set>

#include "core/analysis/type_sizes.h"
#include "core/passes/context.h"

namespace spvguard::checks {

class WorkgroupShadow {
 public:
  WorkgroupShadow(PassContext& context, SpecializedValues& constants, TypeSizes& sizes)
      : context_(context), module_(context.module), constants_(constants), sizes_(sizes) {}

  // Whether only shaders with workgroups run the function.
  bool is_available_in(Id function) { return functions().contains(function); }
  // The most that any entry point has in a workgroup. Zero if that is not known.
  uint32_t invocations() { return room().invocations; }
  uint32_t free_words() { return room().words - taken_; }
  // What to say of an access for which there are too few.
  Remark why_no_room() { return room().is_known ? Remark::NoRoomForShadow : Remark::UnknownWorkgroupSize; }
  // Whether the shader's own workgroup variables may overlap.
  bool has_aliases() { return room().blocks > 1; }

  // Gives the first of `count` words, which must be free.
  Word take(uint32_t count) { return std::exchange(taken_, taken_ + count); }

  // These are relaxed atomics, which a barrier orders under either memory model.
  Id load(Builder& b, Id word) { return atomic(b, spv::OpAtomicLoad, word, {}); }
  void store(Builder& b, Id word, Id value) { atomic(b, spv::OpAtomicStore, word, {value}); }
  Id atomic(Builder& b, Op op, Id word, Operands more);

  // A private copy of a built-in that is one word, or of the number of invocations for BuiltInWorkgroupSize.
  Id built_in(Builder& b, Word which);

  // Gives the array its length, and adds the code at the start of each entry point.
  void finish();

 private:
  struct Room {
    uint32_t invocations = 0, words = 0, own_bytes = 0;
    size_t blocks = 0;  // With a layout of their own, they all start at the first byte.
    bool is_known = false;
  };

  const std::unordered_set<Id>& functions();
  const Room& room();
  std::optional<uint32_t> invocations_of(const EntryPoint& entry_point);
  void declare();
  void clear(Builder& b, Id invocation, uint32_t invocations);

  PassContext& context_;
  Module& module_;
  SpecializedValues& constants_;
  TypeSizes& sizes_;
  std::optional<std::unordered_set<Id>> functions_;
  std::optional<Room> room_;
  uint32_t taken_ = 0;
  Id variable_ = 0, array_type_ = 0;
  std::map<Word, Id> built_ins_;
};

// The size of the entry point's workgroup along each axis, if it is known.
std::optional<std::array<uint32_t, 3>> workgroup_shape(const Module& module, SpecializedValues& constants,
                                                       const EntryPoint& entry_point);

}  // namespace spvguard::checks
