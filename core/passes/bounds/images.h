// Guards what goes through a descriptor that is no buffer: the choice of the descriptor, and then the texel.
#pragma once

#include <unordered_map>

#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/texels.h"
#include "core/passes/bounds/use_collector.h"

namespace spvguard::bounds {

// Takes the survey's uses in order.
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

  // For what loads, copies or combines descriptors.
  void track_handle(Instruction& producer, BlockNumber block);
  // For what makes or copies a texel pointer. False if each of its atomics will get a pointer of its own.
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
