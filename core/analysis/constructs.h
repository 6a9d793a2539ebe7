// A function's blocks and structured constructs, as they were when this was built.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/ir/builder.h"

namespace spvguard::fixes {

struct Construct;

struct Block {
  Instruction* label = nullptr;
  Instruction* terminator = nullptr;
  std::vector<const Block*> predecessors;
  // The innermost one around it, which for a header is not its own. Null if not even a merge instruction leads to it.
  const Construct* construct = nullptr;
  bool is_in_continue = false;  // In some loop's continue construct, from which no shader may return.
  bool is_live = false;         // Branches lead to it, leaving aside those that a constant condition never takes.

  Id id() const { return label->id(); }
  InstructionRange instructions() const { return {label->next(), terminator->next()}; }
};

// A selection, a switch, a loop with its continue construct, or the whole function.
struct Construct {
  const Construct* parent = nullptr;
  const Construct* loop = nullptr;  // The innermost that it is or is in.
  const Block *header = nullptr, *merge = nullptr;
  size_t number = 0;           // Its place among the function's constructs. A parent's is lower.
  size_t first = 0, size = 1;  // It and all within it are a range of a depth-first order.

  bool contains(const Construct& other) const { return other.first - first < size; }
  bool contains(const Block& block) const { return block.construct && contains(*block.construct); }
};

class StructuredFlow {
 public:
  StructuredFlow(const Module& module, const Function& function);

  const Function& function() const { return function_; }
  const std::deque<Block>& blocks() const { return blocks_; }
  const std::deque<Construct>& constructs() const { return constructs_; }
  const Block& block(Id label) const { return find(label); }

 private:
  Block& find(Id label) const;
  void read_blocks();
  void find_constructs();
  void number_constructs();
  void find_live_blocks();

  const Module& module_;
  const Function& function_;
  std::deque<Block> blocks_;
  std::deque<Construct> constructs_;
  std::unordered_map<Id, Block*> by_label_;
};

// Whether the block has nothing but debug instructions before its terminator.
bool is_empty(const Module& module, const Block& block);

// Whether it is right for a shader to come to the construct's merge block: code that is never reached may be anything.
inline bool has_live_merge(const Construct& construct) {
  return construct.merge && construct.merge->is_live && !construct.merge->terminator->is(spv::OpUnreachable);
}

}  // namespace spvguard::fixes
