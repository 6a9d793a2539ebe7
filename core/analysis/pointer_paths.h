// Where each pointer comes from: a root, and the indices that access chains have applied to it.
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
  // A variable, a parameter, or whatever else gave a pointer that we cannot look behind. It may also be a chain that
  // says more than a base and indices do: one that offsets its base, or gives an untyped base a type.
  const Instruction* root;
  const Step* last;  // Null if there are no indices.
  Id pointee;        // Zero if the pointer is untyped and no chain has given it a type, or the type is unknown to us.
  Word storage_class;
  bool non_uniform;  // Its descriptor may differ between invocations.

  bool is_untyped() const;
  // What a single chain for the whole path starts with, before the indices.
  Op chain_op() const;
  WordSpan chain_prefix() const;
  // The variable at the root, if there is one.
  const Instruction* variable(const Module& module) const;
  // Root first.
  void gather_steps(std::vector<const Step*>& steps) const;
};

// The operand that is a chain's base, and the first that is an index. Both zero if the instruction is no chain.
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

// Whether the instruction moves its base along an array that the pointer's type does not show.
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
