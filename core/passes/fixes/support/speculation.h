// Computes a value again at an earlier place, for invocations that may never come to the place where the shader
// computes it.
//
//     h = 0; if (c) { h = heights[i]; use(h * 2); }    gives    heights[i] * 2    in front of the `if`
//
// That is safe for arithmetic, for reads of what does not change, and for calls of functions that do only those things.
#pragma once

#include <map>
#include <unordered_map>

#include "core/analysis/uniformity.h"
#include "core/ir/builder.h"

namespace spvguard::fixes {

// It adds instructions, and never a block. The function's own instructions must not change until the last value is
// built.
class Speculation {
 public:
  explicit Speculation(Module& module) : module_(module), unchanging_(unchanging_buffers(module, paths_)) {}

  void enter(const Function& function);

  // Builds the value at the end of the block `target`, which dominates its own. Zero if it cannot be had there. What
  // was built on the way is then dead code.
  Id value_at(Id target, Id value);
  // For what the caller builds at the end of that block.
  Cursor end_of(Id target) const { return before(*flow_.block(target).terminator); }

 private:
  // A place in the function: just before the instruction, which is in the block.
  struct Point {
    BlockNumber block;
    const Instruction* instruction;
  };

  Id get(Id value);
  Id rebuild(const Instruction& source, Point at);
  Id copy_of(const Instruction& source);
  Id read_variable(const Instruction& load, Point at);
  Id call_again(const Instruction& call, Point at);
  Id contents(Id variable, Point at);
  std::optional<Point> last_write(Id variable, Point at);
  bool may_write(const Instruction& instruction, Id variable);
  bool is_written_in(BlockNumber first, BlockNumber last, Id variable);
  std::optional<Words> constant_indices(Id pointer);
  bool is_harmless(const Instruction& instruction);
  bool is_harmless_function(Id function);

  Module& module_;
  PointerPaths paths_{module_};
  const std::unordered_set<Id> unchanging_;
  ControlFlow flow_{module_};
  const Function* function_ = nullptr;
  BlockNumber target_ = 0;
  int depth_ = 0;
  std::unordered_map<Id, BlockNumber> blocks_;  // Of the ids that the function had when it was entered.
  std::map<std::pair<BlockNumber, Id>, Id> built_;
  std::unordered_map<Id, bool> harmless_functions_;
};

}  // namespace spvguard::fixes
