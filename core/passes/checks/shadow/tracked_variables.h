// Takes a snapshot of the shader's code, and finds the variables all of whose accesses can be seen in it.
#pragma once

#include <unordered_set>

#include "core/analysis/disjoint_sets.h"
#include "core/passes/checks/shadow/sanitizer_context.h"

namespace spvguard::checks {

// A value with more scalars than this has no tags.
inline constexpr uint32_t kMostTaggedScalars = 64;

// A "variable" here may be a function's pointer parameter too.
class TrackedVariables {
 public:
  struct Body {
    const Function* function;
    std::vector<Instruction*> instructions;  // Without the debug ones.
    std::vector<Instruction*> parameters;
  };

  explicit TrackedVariables(SanitizerContext& context);

  const std::vector<Body>& bodies() const { return bodies_; }
  // Null for a function that is not from the input.
  const Body* body_of(Id function) const;

  const Path& path_of(Id pointer) { return paths_.of(pointer); }
  // Whether the id points to memory that belongs to the invocation or its workgroup.
  bool is_own_memory(Id id) const;
  // The tracked variable that the id points into, or zero.
  Id variable_of(Id id);
  // These two hold for a variable together with the parameters that it is passed to.
  bool has_dynamic_index(Id variable) { return dynamic_.contains(families_.find(variable)); }
  uint32_t scalars(Id variable) { return context_.sizes.scalars(module_.type_of(variable).pointee()).value_or(0); }

  // The tracked outputs in the interface of the function, if it is an entry point.
  Words outputs_of(Id function);
  // The outputs whose values the instruction hands to the next stage.
  Words outputs_sent_by(Id function, const Instruction& instruction);
  // The last store into the variable, or into that member of it. Null if there is none.
  const Instruction* last_store(Id variable, std::optional<Word> member = std::nullopt) const;
  // One bit for each component of a vector output that is stored only through write masks, and that none of them has.
  // A translator that links stages, as Zink does, masks out what the next stage does not read.
  Word masked_out_components(Id variable) const;

 private:
  Word write_mask_of(const Instruction& store);
  void follow(const Instruction& instruction);
  void follow_access(const Instruction& access);
  void follow_call(const Instruction& call);

  SanitizerContext& context_;
  Module& module_;
  PointerPaths paths_{module_};
  std::vector<Body> bodies_;
  std::unordered_map<Id, size_t> body_numbers_;
  const Id bound_ = module_.id_bound();
  DisjointSets families_{bound_};
  std::unordered_set<Id> lost_, dynamic_;
  std::map<std::pair<Id, std::optional<Word>>, const Instruction*> last_stores_;
  std::unordered_map<Id, Word> write_masks_;  // By output.
  bool has_own_outputs_ = true, emits_vertices_ = false;
};

// Whether it only loads or stores, atomically or not.
inline bool is_load(const Instruction& instruction) { return instruction.is(spv::OpLoad, spv::OpAtomicLoad); }
inline bool is_store(const Instruction& instruction) { return instruction.is(spv::OpStore, spv::OpAtomicStore); }
inline Id stored_value(const Instruction& store) { return store.operand(store.is(spv::OpStore) ? 1 : 3); }

}  // namespace spvguard::checks
