// Finds what in a function the bounds pass has to do with, before any of it changes.
#pragma once

#include <vector>

#include "core/passes/bounds/index_planner.h"

namespace spvguard::bounds {

// An instruction that makes, passes on or uses something that was reached by an index.
struct Use {
  Instruction* instruction;
  BlockNumber block;
};

class UseCollector {
 public:
  enum class Role : uint8_t {
    None,
    Pointer,       // Made by an access chain.
    Handle,        // An image, sampler or other descriptor loaded through one.
    TexelPointer,  // A texel pointer.
  };

  UseCollector(PassContext& context, PointerPaths& paths, IndexPlanner& planner)
      : context_(context), module_(context.module), paths_(paths), planner_(planner), ids_(module_.id_bound()) {}

  // Judges the function's indices, counts the accesses that need no code, and gives the uses that do, in order.
  const std::vector<Use>& run(const Function& function);

  Role role(Id id) const { return id < ids_.size() ? ids_[id].role : Role::None; }
  bool needs_rewrite(Id id) const { return id < ids_.size() && ids_[id].needs_rewrite; }
  // Whether it has a use that no guard can be put around, such as a phi or a call.
  bool escapes(Id id) const { return ids_[id].escapes; }
  // Why such a use is unprotected even when its pointer is clamped. Remark::ClampedPointer if it is not, and
  // Remark::None if it is only debug information.
  Remark escape_remark(Id id) const { return ids_[id].remark; }
  Operation escape_operation(Id id) const { return ids_[id].written ? Operation::Write : Operation::Read; }
  // Of the next OpVectorExtractDynamic or OpVectorInsertDynamic among the uses.
  const IndexPlan& take_component_plan() { return components_[components_taken_++]; }

 private:
  struct IdInfo {
    Role role = Role::None;
    bool needs_rewrite = false, escapes = false, written = false;
    Remark remark = Remark::None;
    std::optional<AccessStatus::Level> constant_level;  // If it took the short cut, and so has not been judged by step.
  };

  void visit(Instruction& instruction);
  void visit_chain(Instruction& chain);
  void visit_access(Instruction& access, Id pointer);
  void visit_image(Instruction& instruction);
  void visit_other(Instruction& instruction);
  void track(Instruction& instruction, Role role, bool needs_rewrite);
  void escape(Id id, Remark remark);
  void escape_with_sources(Id id);
  void escape_operands(const Instruction& user, size_t first);

  PassContext& context_;
  Module& module_;
  PointerPaths& paths_;
  IndexPlanner& planner_;
  std::vector<IdInfo> ids_;
  BlockNumber block_ = 0;
  std::vector<Use> uses_;
  std::vector<Instruction*> phis_;
  std::vector<IndexPlan> components_;
  size_t components_taken_ = 0;
};

// The pointer that an extended instruction reads an input through; zero for any other instruction.
Id interpolant_of(const Module& module, const Instruction& instruction);

}  // namespace spvguard::bounds
