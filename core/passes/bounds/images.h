// Guards what goes through a descriptor that is no buffer: the choice of the descriptor, and then the texel.
#pragma once

#include <unordered_map>

#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/texels.h"
#include "core/passes/bounds/use_collector.h"

namespace spvguard::bounds {

// Takes the survey's uses in order.
class Images {
 public:
  Images(PassContext& context, PointerPaths& paths, Verdicts& verdicts, const Survey& survey, Chains& chains)
      : context_(context),
        module_(context.module),
        paths_(paths),
        verdicts_(verdicts),
        survey_(survey),
        chains_(chains) {}

  // For what loads, copies or combines descriptors.
  void pass_on_handle(Instruction& maker, BlockNumber block);
  // For what makes or copies a texel pointer. False if each of its atomics will get a pointer of its own.
  bool keeps_texel_pointer(const Instruction& maker);

  void guard_access(Instruction& access);
  void guard_atomic(Instruction& atomic, BlockNumber block);

 private:
  // A descriptor that was loaded from an array, and the conditions that whatever uses it must obey.
  struct Handle {
    Conditions conditions;
    Standing standing;
  };

  Id safe_descriptor(Builder& b, const Instruction& user, Id pointer, Placement placement, Handle& handle);
  const Instruction& texel_pointer_of(Id pointer) const;
  Type image_type_of(const Instruction& texel_pointer) const;
  TexelVerdict judge_texel_pointer(const Instruction& texel_pointer) const;
  bool texel_needs_code(const Instruction& texel_pointer);

  PassContext& context_;
  Module& module_;
  PointerPaths& paths_;
  Verdicts& verdicts_;
  const Survey& survey_;
  Chains& chains_;
  BlockNumber block_ = 0;
  std::unordered_map<Id, Handle> handles_;
  std::unordered_map<Id, const Instruction*> texel_pointers_;
};

}  // namespace spvguard::bounds
