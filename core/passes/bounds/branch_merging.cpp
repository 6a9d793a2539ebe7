// Moves a guard's body up into the guard before it, together with the arithmetic that lies between them.
#include "core/passes/bounds/branch_merging.h"

#include <algorithm>
#include <optional>

#include "core/ir/operands.h"
#include "core/passes/lowering.h"

namespace spvguard::bounds {
namespace {

// No more instructions than this may lie between two guards, or need the first one's results. That keeps the time
// linear.
constexpr size_t kMaxGap = 64;

// An `if` that the builder made, whose first arm is one block and whose second is empty or absent.
struct GuardBranch {
  Instruction* header;  // OpSelectionMerge
  Instruction* body_end;
  Instruction* merge;

  Instruction& branch() const { return header->next(); }
  Instruction& body_label() const { return branch().next(); }
  InstructionRange body() const { return {body_label().next(), *body_end}; }
  Id condition() const { return branch().operand(0); }
  bool has_else() const { return branch().operand(2) != merge->id(); }
};

std::optional<GuardBranch> guard_branch_at(Instruction& header) {
  if (!header.is(spv::OpSelectionMerge) || !header.opens_new_construct()) return std::nullopt;
  const Instruction& branch = header.next();
  if (!branch.is(spv::OpBranchConditional) || branch.next().id() != branch.operand(1)) return std::nullopt;
  Instruction* end = &branch.next();
  while (end->kind() != Kind::Terminator) end = &end->next();
  if (!end->is(spv::OpBranch) || end->operand(0) != header.operand(0)) return std::nullopt;
  Instruction* merge = &end->next();
  if (merge->id() != header.operand(0) && merge->next().is(spv::OpBranch)) merge = &merge->next().next();
  if (merge->id() != header.operand(0)) return std::nullopt;
  return GuardBranch{&header, end, merge};
}

// Whether it gives the same result on either side of a guarded access, and has no other effect.
bool can_cross_an_access(const Module& module, const Instruction& instruction) {
  const Op op = instruction.op();
  if (op == spv::OpLoad) {
    // A guard never writes a scalar variable, since that takes no index.
    const Instruction& pointer = module.definition(instruction.operand(0));
    const Word storage_class = module.type(pointer.type()).storage_class();
    const bool is_scalar_variable = storage_class == spv::StorageClassFunction && pointer.is(spv::OpVariable) &&
                                    module.type(instruction.type()).is_scalar();
    return is_scalar_variable || storage_class == spv::StorageClassPushConstant ||
           storage_class == spv::StorageClassInput || storage_class == spv::StorageClassUniformConstant;
  }
  if (op == spv::OpExtInst) {
    return module.instruction_set(instruction) == InstructionSet::Glsl && !stores_second_result(module, instruction);
  }
  return instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpArrayLength) ||
         (op >= spv::OpVectorExtractDynamic && op <= spv::OpTranspose) ||
         (op >= spv::OpConvertFToU && op <= spv::OpBitCount);
}

class BranchMerger {
 public:
  explicit BranchMerger(Module& module) : module_(module) {}

  // Merges the guard that follows `first` into it. False if there is none that can be.
  bool absorb_next(const GuardBranch& first) {
    later_.clear();
    earlier_.clear();
    Instruction* next = &first.merge->next();
    for (; next->is(spv::OpPhi) && later_.size() < kMaxGap; next = &next->next()) later_.push_back(next->id());
    for (size_t gap = 0; !next->is(spv::OpSelectionMerge); next = &next->next()) {
      if (++gap > kMaxGap) return false;
      if (module_.is_debug(*next)) continue;
      if (!can_cross_an_access(module_, *next)) return false;
      needs_results(*next) ? later_.push_back(next->id()) : earlier_.push_back(next);
    }

    if (next->next().operand(0) != first.condition()) return false;
    const std::optional<GuardBranch> second = guard_branch_at(*next);
    if (!second || (second->has_else() && !first.has_else())) return false;
    Instruction& phi = second->merge->next();
    const bool has_phi = phi.is(spv::OpPhi);
    if (has_phi && (needs_results(phi) || phi.next().is(spv::OpPhi))) return false;
    for (const Instruction& instruction : second->body()) {
      if (needs_results(instruction)) return false;
    }

    for (Instruction* instruction : earlier_) module_.move(*instruction, *first.header);
    while (&second->body_label().next() != second->body_end) module_.move(second->body_label().next(), *first.body_end);
    if (has_phi) {
      phi.set_operand(1, first.branch().operand(1));
      phi.set_operand(3, first.branch().operand(2));
      module_.move(phi, first.merge->next());
    }
    while (&second->header->next() != second->merge) module_.remove(second->header->next());
    module_.remove(*second->header);
    module_.remove(*second->merge);
    return true;
  }

 private:
  // A literal that equals one of the ids is taken for it, which only prevents a merge.
  bool needs_results(const Instruction& instruction) const {
    return std::ranges::find_first_of(instruction.operands(), later_) != instruction.operands().end();
  }

  Module& module_;
  Words later_;                        // The first guard's results, and the values that are made from them.
  std::vector<Instruction*> earlier_;  // The rest of what lies between the two guards.
};

}  // namespace

void merge_guard_branches(Module& module) {
  BranchMerger merger(module);
  const std::span<Instruction* const> headers = module.new_selections();
  for (size_t at = 1; at < headers.size(); ++at) {
    Instruction &first = *headers[at - 1], &second = *headers[at];
    if (first.removed() || second.removed() || first.next().operand(0) != second.next().operand(0)) continue;
    if (const std::optional<GuardBranch> guard = guard_branch_at(first)) {
      while (merger.absorb_next(*guard)) {
      }
    }
  }
}

}  // namespace spvguard::bounds
