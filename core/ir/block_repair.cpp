// Makes functions valid again after the builder has put an `if` or a loop in the middle of a block.
//
//     %a: first; second; branch %b    was split into    %a: first; (new construct); %a2: second; branch %b
//
// The first part keeps the label, so branches to the block are still right. But a phi in %b must now name %a2 as its
// parent, an OpLoopMerge must move back to %a, and debug lines and sampled images must be repeated in the new blocks.
#include <algorithm>
#include <unordered_map>

#include "core/ir/builder.h"
#include "core/ir/operands.h"

namespace spvguard {

class BlockRepair {
 public:
  BlockRepair(Module& module, bool has_debug_info)
      : module_(module), has_debug_info_(has_debug_info), last_part_(module.id_bound()) {
    reserve_typical_size(phis_);
  }

  void run() {
    for (Instruction& instruction : module_.section(Section::Functions)) {
      if (instruction.mark_ != Mark::None || affects_repair(instruction) || !sampled_images_.empty())
        visit(instruction);
    }
    for (Instruction* phi : phis_) {
      for (size_t parent = 1; parent < phi->operand_count(); parent += 2) {
        const Id label = phi->operand(parent);
        if (label < last_part_.size() && last_part_[label]) phi->set_operand(parent, last_part_[label]);
      }
    }
  }

 private:
  using Mark = Instruction::Mark;

  // The instructions that hold until the end of their block.
  struct DebugState {
    const Instruction *line = nullptr, *scope = nullptr, *debug_line = nullptr;
  };

  struct OpenBlock {
    Instruction* first_label = nullptr;
    Instruction* first_split = nullptr;
    DebugState debug;
  };

  bool affects_repair(const Instruction& instruction) const {
    return instruction.is(spv::OpLabel, spv::OpPhi, spv::OpLine, spv::OpNoLine, spv::OpLoopMerge,
                          spv::OpSampledImage) ||
           (has_debug_info_ && instruction.is(spv::OpExtInst));
  }

  void visit(Instruction& instruction) {
    if (instruction.mark_ == Mark::ConstructStart) {
      instruction.mark_ = Mark::None;
      if (!block_.first_split) block_.first_split = &instruction;
      split_blocks_.push_back(block_);
    }
    switch (instruction.op()) {
      case spv::OpLabel: enter(instruction); break;
      case spv::OpPhi: phis_.push_back(&instruction); break;
      case spv::OpLine: block_.debug.line = &instruction; break;
      case spv::OpNoLine: block_.debug.line = nullptr; break;
      case spv::OpExtInst: follow_debug_info(instruction); break;
      case spv::OpLoopMerge:
        if (block_.first_split && block_.first_label) restore_loop_header(instruction);
        break;
      case spv::OpSampledImage: sampled_images_[instruction.id()] = {label_, instruction.id()}; break;
      default:
        if (!sampled_images_.empty() && (block_.first_split || !split_blocks_.empty()))
          copy_sampled_images(instruction);
    }
  }

  void enter(Instruction& label) {
    label_ = &label;
    if (label.mark_ == Mark::ConstructEnd) {
      label.mark_ = Mark::None;
      block_ = split_blocks_.back();
      split_blocks_.pop_back();
      if (block_.first_label) set_last_part(block_.first_label->id(), label.id());
    } else {
      block_ = {&label, nullptr, split_blocks_.empty() ? DebugState{} : split_blocks_.back().debug};
    }
    const DebugState& debug = block_.debug;
    if (!debug.line && !debug.scope && !debug.debug_line) return;
    Instruction& start = *after(label).next;
    for (const Instruction* state : {debug.line, debug.scope, debug.debug_line}) {
      if (state) module_.insert_copy(start, *state);
    }
  }

  void follow_debug_info(Instruction& instruction) {
    switch (module_.extended_number(instruction, InstructionSet::DebugInfo).value_or(0)) {
      case NonSemanticShaderDebugInfo100DebugScope: block_.debug.scope = &instruction; break;
      case NonSemanticShaderDebugInfo100DebugNoScope: block_.debug.scope = nullptr; break;
      case NonSemanticShaderDebugInfo100DebugLine: block_.debug.debug_line = &instruction; break;
      case NonSemanticShaderDebugInfo100DebugNoLine: block_.debug.debug_line = nullptr; break;
      case NonSemanticShaderDebugInfo100DebugFunctionDefinition:
        // It must be in the entry block.
        if (block_.first_split) {
          module_.insert_copy(*block_.first_split, instruction);
          module_.remove(instruction);
        }
        break;
      default: break;
    }
  }

  // The back edge goes to the block's first part, so the OpLoopMerge must move there. That part keeps only the phis,
  // and the rest of it becomes a new block.
  void restore_loop_header(Instruction& merge) {
    const Id header = block_.first_label->id();
    Instruction& terminator = merge.next();
    const auto branches_to = [&](Id label) {
      bool found = false;
      for_each_successor(module_, terminator, [&](Id target) { found |= target == label; });
      return found;
    };
    if (merge.operand(1) == header && branches_to(header)) {
      // A loop of one block was its own continue target.
      merge.set_operand(1, start_block(terminator));
      set_last_part(header, merge.operand(1));
    } else if (terminator.is(spv::OpBranchConditional) && !branches_to(merge.operand(0)) &&
               !branches_to(merge.operand(1))) {
      // The branch between two blocks of the loop's body is no longer in the header, so it needs a selection construct
      // of its own. The merge block of that is never reached.
      Instruction& unreachable = module_.insert(terminator.next(), spv::OpUnreachable, 0, {});
      const Id never = module_.insert(unreachable, spv::OpLabel, 0, {}).id();
      module_.insert(terminator, spv::OpSelectionMerge, 0, {never, spv::SelectionControlMaskNone});
    }
    Instruction& start = *after(*block_.first_label).next;
    module_.insert_copy(start, merge);
    start_block(start);
    module_.remove(merge);
  }

  void set_last_part(Id block, Id label) {
    if (block >= last_part_.size()) last_part_.resize(module_.id_bound());
    last_part_[block] = label;
  }

  Id start_block(Instruction& first) {
    const Id label = module_.new_id();
    module_.insert(first, spv::OpBranch, 0, {label});
    module_.insert_as(label, first, spv::OpLabel, 0, {});
    return label;
  }

  // An OpSampledImage must be in the block of the instruction that consumes it.
  void copy_sampled_images(Instruction& consumer) {
    if (!has_known_operands(module_, consumer)) return;
    for_each_id_operand(module_, consumer, [&](size_t operand) {
      const auto found = sampled_images_.find(consumer.operand(operand));
      if (found == sampled_images_.end()) return;
      SampledImage& latest = found->second;
      if (latest.block != label_) {
        latest = {label_, module_.insert_copy(consumer, module_.definition(found->first)).id()};
      }
      consumer.set_operand(operand, latest.id);
    });
  }

  struct SampledImage {
    const Instruction* block;
    Id id;
  };

  Module& module_;
  const bool has_debug_info_;
  std::vector<Id> last_part_;  // The label of each split block's last part, by the label of its first.
  std::vector<Instruction*> phis_;
  std::vector<OpenBlock> split_blocks_;  // The blocks whose new constructs the walk is inside, outermost first.
  OpenBlock block_;
  const Instruction* label_ = nullptr;
  std::unordered_map<Id, SampledImage> sampled_images_;  // The latest copy of each.
};

void Module::repair_blocks() {
  if (blocks_split_)
    BlockRepair(*this, std::ranges::count(imports_, InstructionSet::DebugInfo, &Import::set) != 0).run();
  blocks_split_ = false;
  new_selections_.clear();
}

}  // namespace spvguard
