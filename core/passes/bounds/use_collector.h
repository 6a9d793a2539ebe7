// Lists the instructions of a function that the bounds pass must rewrite, before any of them changes.
#pragma once

#include <vector>

#include "core/passes/bounds/index_planner.h"
#include "core/passes/bounds/matrix_extents.h"

namespace spvguard::bounds {

// An instruction that makes, copies or uses a pointer or descriptor that an index chose.
struct Use {
  Instruction* instruction;
  BlockNumber block;
};

class UseCollector {
 public:
  enum class Role : uint8_t {
    None,
    Pointer,       // Made by an access chain.
    Handle,        // An image, sampler or other descriptor that was loaded through such a pointer.
    TexelPointer,  // Made by OpImageTexelPointer.
  };

  UseCollector(PassContext& context, PointerPaths& paths, IndexPlanner& planner, const MatrixProbes& matrices)
      : context_(context),
        module_(context.module),
        paths_(paths),
        planner_(planner),
        matrices_(matrices),
        ids_(module_.id_bound()) {}

  // Plans the function's indices and counts the accesses that need no rewrite. Gives the uses that do need one, in
  // order.
  const std::vector<Use>& run(const Function& function);

  Role role(Id id) const { return id < ids_.size() ? ids_[id].role : Role::None; }
  bool needs_rewrite(Id id) const { return id < ids_.size() && ids_[id].needs_rewrite; }
  // Whether it has a use that no guard can be put around, such as a phi or a call.
  bool escapes(Id id) const { return ids_[id].escapes; }
  // What the summary should say about that use. Remark::ClampedPointer means that clamping protects it, and
  // Remark::None that it is only debug information. Any other remark is why it is unprotected.
  Remark escape_remark(Id id) const { return ids_[id].remark; }
  Operation escape_operation(Id id) const { return ids_[id].written ? Operation::Write : Operation::Read; }
  // Of the next OpVectorExtractDynamic or OpVectorInsertDynamic among the uses.
  const IndexPlan& take_component_plan() { return components_[components_taken_++]; }

 private:
  struct IdInfo {
    Role role = Role::None;
    bool needs_rewrite = false, escapes = false, written = false;
    Remark remark = Remark::None;
    // Set if all its indices are constants in range. Such a chain's steps are not planned.
    std::optional<AccessStatus::Level> constant_level;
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
  const MatrixProbes& matrices_;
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
