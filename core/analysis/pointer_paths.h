// Works out where each pointer comes from: a root, and the indices that access chains have applied to it.
//
//     p = &buffer.lights[i];  q = &p->color;    gives q the root `buffer` and the steps `lights`, `i`, `color`
#pragma once

#include <memory_resource>
#include <vector>

#include "core/analysis/non_uniform.h"
#include "core/ir/module.h"

namespace spvguard {

// One index of an access chain. Chains that build on each other share their steps.
struct Step {
  const Step* previous;
  Type container;  // What is indexed.
  Id index;
  uint32_t depth;   // One for a path's first.
  uint32_t number;  // Steps are numbered from zero as they are found, for tables of facts about them.
};

struct Path {
  // A variable, a parameter, or any other instruction whose pointer cannot be traced further. It may also be a chain
  // that does more than index: an OpPtrAccessChain, or an untyped chain that gives its base a type.
  const Instruction* root;
  const Step* last;  // Null if there are no indices.
  Id pointee;        // Zero if the pointer is untyped and no chain has given it a type, or the type is unknown to us.
  Word storage_class;
  bool non_uniform;  // Its descriptor may differ between invocations.

  bool is_untyped() const;
  // The opcode, and the operands before the indices, of one access chain that covers the whole path.
  Op chain_op() const;
  WordSpan chain_prefix() const;
  // The variable at the root, if there is one.
  const Instruction* variable(const Module& module) const;
  // Root first.
  void gather_steps(std::vector<const Step*>& steps) const;
};

// Which operand of an access chain is its base, and which is its first index. Both are zero for any other instruction.
struct ChainOperands {
  uint8_t base, first_index;
};

inline ChainOperands chain_operands(const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: return {0, 1};
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: return {0, 2};
    case newer::OpUntypedAccessChainKHR:
    case newer::OpUntypedInBoundsAccessChainKHR: return {1, 2};
    case newer::OpUntypedPtrAccessChainKHR:
    case newer::OpUntypedInBoundsPtrAccessChainKHR: return {1, 3};
    default: return {0, 0};
  }
}

// Whether the instruction does pointer arithmetic, like `base + i` in C, which no array type bounds.
bool offsets_its_base(const Module& module, const Instruction& instruction);

class PointerPaths {
 public:
  explicit PointerPaths(const Module& module) : module_(module), non_uniform_(module) {}

  // Works the path out the first time. It lasts as long as this object.
  const Path& of(Id pointer);

 private:
  const Path& extend(const Instruction& link, const Path& base);
  Path rooted_at(const Instruction& root) const;

  const Module& module_;
  NonUniformPointers non_uniform_;
  std::pmr::monotonic_buffer_resource arena_{4096};
  std::vector<const Path*> paths_;  // By id.
  std::vector<const Instruction*> pending_;
  uint32_t step_count_ = 0;
};

}  // namespace spvguard
