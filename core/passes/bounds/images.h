// Guards the use of images and samplers: first the index into an array of descriptors, and then the texel.
//
//     x = texture(t[i], uv);     becomes    x = texture(t[i < n ? i : 0], uv); x = i < n ? x : 0;
//     imageStore(m[i], p, x);    becomes    if (i < n) { if (p is inside m[i]) imageStore(m[i], p, x); }
#pragma once

#include <unordered_map>

#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/texels.h"
#include "core/passes/bounds/use_collector.h"

namespace spvguard::bounds {

// False for an image instruction that needs derivatives, or may.
bool may_branch_around(const Instruction& image_instruction);

// Call its methods for the collected uses, in the function's order.
class ImageGuards {
 public:
  ImageGuards(PassContext& context, PointerPaths& paths, IndexPlanner& planner, const UseCollector& collector,
              ChainBuilder& chains)
      : context_(context),
        module_(context.module),
        paths_(paths),
        planner_(planner),
        collector_(collector),
        chains_(chains) {}

  // For an instruction that loads, copies or combines descriptors. It makes the index safe, and remembers the checks
  // for the accesses that use the result.
  void track_handle(Instruction& producer, BlockNumber block);
  // For an instruction that makes or copies a texel pointer. False if it can be removed, because each atomic that uses
  // it will get a guarded pointer of its own.
  bool keeps_texel_pointer(const Instruction& producer);

  void guard_access(Instruction& access);
  void guard_atomic(Instruction& atomic, BlockNumber block);

 private:
  // A descriptor that was loaded from an array, and the conditions that whatever uses it must obey.
  struct Handle {
    Conditions conditions;
    AccessStatus status;
  };

  Id safe_descriptor(Builder& b, const Instruction& user, Id pointer, GuardForm form, Handle& handle);
  const Instruction& texel_pointer_of(Id pointer) const;
  Type image_type_of(const Instruction& texel_pointer) const;
  TexelPlan plan_texel_pointer(const Instruction& texel_pointer) const;
  bool texel_needs_rewrite(const Instruction& texel_pointer);

  PassContext& context_;
  Module& module_;
  PointerPaths& paths_;
  IndexPlanner& planner_;
  const UseCollector& collector_;
  ChainBuilder& chains_;
  BlockNumber block_ = 0;
  std::unordered_map<Id, Handle> handles_;
  std::unordered_map<Id, const Instruction*> texel_pointers_;
};

}  // namespace spvguard::bounds
