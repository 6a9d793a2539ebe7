// Finds the values that may differ between the invocations of a workgroup or a draw, and the blocks that only some of
// them may reach.
//
//     for (uint i = 0; i < push.count; ++i) {    // uniform
//       if (gl_LocalInvocationIndex < i) { }     // divergent inside
//       barrier();                               // uniform again
//     }
//
// Like WGSL's analysis, it is reachability in one graph, from the sources of difference. A variable has one answer for
// its whole life, and a function one for all its calls.
#pragma once

#include <unordered_set>

#include "core/analysis/constructs.h"
#include "core/analysis/pointer_paths.h"
#include "core/analysis/reachability.h"

namespace spvguard {

// The variables of the buffers that nothing in the module may write to, and that are not coherent or volatile.
std::unordered_set<Id> unchanging_buffers(const Module& module, PointerPaths& paths);

// Whether the variable, if there is one, or a member of the block is decorated Coherent or Volatile.
bool is_declared_coherent(const Module& module, Id variable, Type block);

// It describes the module as it was when the analysis ran. What it does not know counts as divergent.
class Uniformity {
 public:
  // A quad is the four fragments that take derivatives together. Its flat inputs are the same, and a discard is taken
  // to leave it whole.
  enum class Among : uint8_t { All, Quad };
  explicit Uniformity(const Module& module, Among among = Among::All);

  bool is_uniform(Id value) const { return value < bound_ && !differs_.contains(value); }
  // Whether all invocations run the block together, the same number of times. The id may be a function's too.
  bool has_uniform_control(Id label) const { return label < bound_ && !differs_.contains(control(label)); }
  // The nearest block with uniform control that dominates this one, or is this one. Zero if its function has none.
  Id last_uniform_block(Id label) const { return label < bound_ ? last_uniform_[label] : 0; }

 private:
  // An id's own node is its value, or a variable's contents. A label's is the condition that its block ends in, and a
  // function's is its result. These are two more nodes for labels and functions.
  uint32_t control(Id label) const { return bound_ + label; }
  uint32_t ends_some(Id function) const { return 2 * bound_ + function; }

  void add_globals();
  bool is_uniform_input(Id variable) const;
  void add_branches(const Function& function, const Constructs& constructs);
  void add_escape(const Constructs& constructs, const Block& from, const Block* to, uint32_t cause);
  void add_instruction(const Function& function, const Constructs& constructs, const Block& block,
                       const Instruction& instruction);
  void add_call(const Function& function, const Constructs& constructs, const Block& block, const Instruction& call);
  bool is_own_memory(Id pointer) const;
  Id root_of(Id pointer) { return paths_.of(pointer).root->id(); }

  const Module& module_;
  const Id bound_;
  const Among among_;
  Words last_uniform_ = Words(bound_);  // By label.
  PointerPaths paths_{module_};
  Reachability differs_{3 * size_t{bound_}};
};

}  // namespace spvguard
