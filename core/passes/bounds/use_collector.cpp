// Walks a function once, following each pointer and descriptor from its access chain to its uses.
#include "core/passes/bounds/use_collector.h"

#include <utility>

#include "core/ir/operands.h"
#include "core/passes/bounds/texels.h"
#include "core/passes/lowering.h"

namespace spvguard::bounds {
namespace {

Remark remark_for_user(const Module& module, const Instruction& user) {
  if (!has_known_operands(module, user)) return Remark::UnknownInstruction;
  if (module.is_debug(user)) return Remark::None;
  if (user.is(spv::OpCopyMemorySized)) return Remark::SizedCopy;
  return accesses_cooperatively(user) ? Remark::CooperativeMatrix : Remark::ClampedPointer;
}

}  // namespace

Id interpolant_of(const Module& module, const Instruction& instruction) {
  constexpr Word kInterpolateAtVertexAmd = 1;
  const Word glsl = module.extended_number(instruction, InstructionSet::Glsl).value_or(GLSLstd450Bad);
  const bool interpolates = glsl == GLSLstd450InterpolateAtCentroid || glsl == GLSLstd450InterpolateAtSample ||
                            glsl == GLSLstd450InterpolateAtOffset ||
                            module.extended_number(instruction, InstructionSet::Amd) == kInterpolateAtVertexAmd;
  return interpolates && instruction.operand_count() > 2 ? instruction.operand(2) : 0;
}

const std::vector<Use>& UseCollector::run(const Function& function) {
  planner_.enter(function);
  reserve_typical_size(uses_, phis_);
  block_ = 0;
  uses_.clear();
  phis_.clear();
  for (Instruction& instruction : function.body()) {
    if (!instruction.takes_no_pointers()) visit(instruction);
  }
  // A phi may name a pointer that comes later.
  for (const Instruction* phi : phis_) escape_operands(*phi, 0);
  return uses_;
}

void UseCollector::visit(Instruction& instruction) {
  switch (instruction.op()) {
    case spv::OpLabel: ++block_; break;
    case spv::OpPhi: phis_.push_back(&instruction); break;
    case spv::OpLoad:
    case spv::OpArrayLength: visit_access(instruction, instruction.operand(0)); break;
    case newer::OpUntypedArrayLengthKHR: visit_access(instruction, instruction.operand(1)); break;
    case spv::OpStore:
      visit_access(instruction, instruction.operand(0));
      escape(instruction.operand(1), Remark::ClampedPointer);
      break;
    case spv::OpAccessChain: visit_chain(instruction); break;
    case spv::OpBranch:
    case spv::OpBranchConditional:
    case spv::OpVariable: break;
    default: visit_other(instruction);
  }
}

void UseCollector::visit_other(Instruction& instruction) {
  if (chain_operands(instruction).first_index || instruction.is(newer::OpRawAccessChainNV)) {
    visit_chain(instruction);
  } else if (instruction.kind() == Kind::Atomic) {
    visit_access(instruction, instruction.operand(0));
  } else if (instruction.kind() == Kind::Image) {
    visit_image(instruction);
  } else if (instruction.is(spv::OpImageTexelPointer, newer::OpUntypedImageTexelPointerEXT)) {
    const Id image = instruction.operand(image_operand(instruction));
    if (role(image) == Role::Pointer) planner_.plan_chain(image, block_);
    track(instruction, Role::TexelPointer, true);
  } else if (instruction.is(spv::OpCopyObject)) {
    const Role copied = role(instruction.operand(0));
    if (copied == Role::Pointer) planner_.plan_chain(instruction.operand(0), block_);
    if (copied != Role::None) track(instruction, copied, needs_rewrite(instruction.operand(0)));
  } else if (instruction.is(spv::OpCopyMemory)) {
    if (needs_rewrite(instruction.operand(0)) || needs_rewrite(instruction.operand(1))) {
      for (const Id pointer : instruction.operands().first(2)) {
        if (role(pointer) == Role::Pointer) planner_.plan_chain(pointer, block_);
      }
      uses_.push_back({&instruction, block_});
    } else {
      visit_access(instruction, instruction.operand(0));
      visit_access(instruction, instruction.operand(1));
    }
  } else if (instruction.is(spv::OpVectorExtractDynamic, spv::OpVectorInsertDynamic)) {
    const Type vector = module_.type_of(instruction.operand(0));
    components_.push_back(planner_.plan_component(vector, instruction.operands().back(), block_));
    uses_.push_back({&instruction, block_});
  } else if (instruction.is(spv::OpExtInst) && stores_second_result(module_, instruction)) {
    visit_access(instruction, instruction.operand(3));
  } else if (const Id input = instruction.is(spv::OpExtInst) ? interpolant_of(module_, instruction) : 0) {
    visit_access(instruction, input);
  } else if (!matrices_.empty() && matrices_.contains(&instruction)) {
    uses_.push_back({&instruction, block_});
  } else {
    escape_operands(instruction, 0);
  }
}

void UseCollector::track(Instruction& instruction, Role role, bool needs_rewrite) {
  ids_[instruction.id()] = {role, needs_rewrite};
  if (needs_rewrite || role == Role::Handle) uses_.push_back({&instruction, block_});
}

void UseCollector::visit_chain(Instruction& chain) {
  const Id base = chain.operand(0);
  const std::optional<AccessStatus::Level> so_far =
      role(base) == Role::None ? AccessStatus::Level::NoIndex : ids_[base].constant_level;
  if (so_far && chain.is(spv::OpAccessChain)) {
    if (const std::optional<AccessStatus::Level> level = planner_.level_of_constant_chain(chain)) {
      ids_[chain.id()] = {.role = Role::Pointer, .constant_level = std::max(*so_far, *level)};
      return;
    }
  }
  planner_.plan_chain(chain.id(), block_);
  const Path& path = paths_.of(chain.id());
  // A guard builds a new chain from the path's root, so the base of a root must not be removed. A raw chain is the
  // exception, since its guard builds the base again too.
  if (path.root == &chain && !planner_.raw_plan_of(path))
    escape(chain.operand(chain_operands(chain).base), Remark::ClampedPointer);
  if (path.root != &chain && path.root->is(newer::OpRawAccessChainNV)) escape(path.root->id(), Remark::ClampedPointer);
  track(chain, Role::Pointer, planner_.status_of(path).needs_rewrite);
}

void UseCollector::visit_access(Instruction& access, Id pointer) {
  if (role(pointer) == Role::None) return;
  if (const std::optional<AccessStatus::Level> level = ids_[pointer].constant_level) {
    count_access(context_, {*level});
  } else if (access.is(spv::OpLoad) && role(pointer) == Role::Pointer &&
             paths_.of(pointer).storage_class == spv::StorageClassUniformConstant) {
    track(access, Role::Handle, needs_rewrite(pointer));
  } else if (needs_rewrite(pointer)) {
    uses_.push_back({&access, block_});
  } else if (role(pointer) == Role::Pointer) {
    count_access(context_, planner_.status_of(paths_.of(pointer), access));
  }
}

void UseCollector::visit_image(Instruction& instruction) {
  const bool takes_handle = instruction.operand_count() > 0 && role(instruction.operand(0)) == Role::Handle;
  if (instruction.is(spv::OpSampledImage, spv::OpImage)) {
    if (takes_handle || role(instruction.operands().back()) == Role::Handle) track(instruction, Role::Handle, true);
    return;
  }
  if (takes_handle || texel_operands(instruction)) uses_.push_back({&instruction, block_});
  escape_operands(instruction, 1);
}

void UseCollector::escape(Id id, Remark remark) {
  if (role(id) == Role::None) return;
  IdInfo& info = ids_[id];
  const bool first_real_use = info.remark == Remark::None && remark != Remark::None;
  escape_with_sources(id);
  if (first_real_use || (remark != Remark::None && remark < kFirstNote)) info.remark = remark;
  if (first_real_use && info.role == Role::Pointer && !info.needs_rewrite) {
    planner_.plan_chain(id, block_);
    count_access(context_, planner_.status_when_passed_on(paths_.of(id), remark));
  }
}

// A descriptor or texel pointer that is used where no guard can go must be made safe where it is defined. So must those
// that it is made from.
void UseCollector::escape_with_sources(Id id) {
  if (role(id) == Role::Pointer) {
    ids_[id].escapes = true;
    return;
  }
  for (Words pending{id}; !pending.empty();) {
    const Id next = pending.back();
    pending.pop_back();
    if (role(next) == Role::None || std::exchange(ids_[next].escapes, true) || role(next) == Role::Pointer) continue;
    const Instruction& producer = module_.definition(next);
    if (!producer.is(spv::OpLoad))
      pending.insert(pending.end(), producer.operands().begin(), producer.operands().end());
  }
}

void UseCollector::escape_operands(const Instruction& user, size_t first) {
  // Most instructions use no id that is followed here. Testing every word shows that sooner than decoding which words
  // are ids.
  if (std::ranges::none_of(user.operands(first), [&](Word word) { return role(word) != Role::None; })) return;
  for_each_id_operand(module_, user, [&](size_t operand) {
    const Id id = user.operand(operand);
    if (operand < first || role(id) == Role::None) return;
    escape(id, remark_for_user(module_, user));
    ids_[id].written |= operand == 0 && !user.id() && (accesses_cooperatively(user) || user.is(spv::OpCopyMemorySized));
  });
}

}  // namespace spvguard::bounds
