#include "core/passes/bounds/images.h"

#include "core/passes/bounds/site_names.h"

namespace spvguard::bounds {
namespace {

// The others need derivatives, or may: we do not move them under a branch.
bool may_branch_around(const Instruction& image_instruction) {
  return texel_operands(image_instruction) ||
         image_instruction.is(spv::OpImageSampleExplicitLod, spv::OpImageSampleDrefExplicitLod,
                              spv::OpImageSampleProjExplicitLod, spv::OpImageSampleProjDrefExplicitLod,
                              spv::OpImageSparseSampleExplicitLod, spv::OpImageSparseSampleDrefExplicitLod,
                              spv::OpImageQuerySize, spv::OpImageQuerySizeLod, spv::OpImageQueryLevels,
                              spv::OpImageQuerySamples);
}

}  // namespace

// Gives a pointer to a descriptor that exists, and adds to `handle` the conditions for it to be the one asked for.
Id Images::safe_descriptor(Builder& b, const Instruction& user, Id pointer, Placement placement, Handle& handle) {
  if (survey_.role(pointer) != Survey::Role::Pointer) return pointer;
  const Path& path = paths_.of(pointer);
  handle.standing = verdicts_.standing(path);
  handle.conditions.indices = checkable_indices(module_, path.last);
  if (!handle.standing.needs_code) return pointer;
  Guard guard(context_, b, user, Operation::Read);
  guard.conditions = std::move(handle.conditions);
  chains_.check(guard, path, placement, block_);
  handle.conditions = std::move(guard.conditions);
  return chains_.build(b, path, pointer);
}

void Images::pass_on_handle(Instruction& maker, BlockNumber block) {
  block_ = block;
  Builder b{module_, before(maker)};
  const Remark escape = survey_.escape_remark(maker.id());
  Handle handle;
  if (maker.is(spv::OpLoad)) {
    const Placement placement = survey_.escapes(maker.id()) ? Placement::ClampedStandIn : Placement::StandIn;
    maker.set_operand(0, safe_descriptor(b, maker, maker.operand(0), placement, handle));
  } else {
    for (const Id source : maker.operands()) {
      const auto found = handles_.find(source);
      if (found == handles_.end()) continue;
      handle.conditions.add(b, found->second.conditions);
      handle.standing += found->second.standing;
    }
  }
  if (escape != Remark::None) {
    Guard guard(context_, b, maker, Operation::Read);
    guard.conditions = handle.conditions;
    guard.count_only();
    count_access(context_, when_clamped(handle.standing, escape));
  }
  handles_[maker.id()] = std::move(handle);
}

// The size is asked under the descriptor's branch, because a stand-in may be unbound.
void Images::guard_access(Instruction& access) {
  const Id image = access.operand(0);
  const auto found = handles_.find(image);
  Handle handle = found == handles_.end() ? Handle{} : found->second;
  const std::optional<TexelOperands> places = texel_operands(access);
  const TexelVerdict texel = places ? judge_texel(context_, module_.type_of(image), access, *places) : TexelVerdict{};
  count_access(context_, handle.standing += texel.standing);
  if (!handle.standing.needs_code) return;

  const Operation operation = access.is(spv::OpImageWrite) ? Operation::Write : Operation::Read;
  Builder b{module_, before(access)};
  Guard descriptor(context_, b, access, operation);
  descriptor.conditions.indices = texel.indices;
  descriptor.conditions.add(b, handle.conditions);
  if (!may_branch_around(access)) {
    return access.type() ? substitute(b, access, descriptor.select(b.copy(access))) : descriptor.count_only();
  }
  substitute(b, access, descriptor.branch(access.type(), [&] {
    if (!texel.standing.needs_code) return b.copy(access);
    Guard guard(context_, b, access, operation);
    const Words operands = check_texel(context_, guard, texel.policy, image, access, *places);
    return guard.branch(access.type(), [&] { return b.copy_with(access, operands); });
  }));
}

// The OpImageTexelPointer behind any copies.
const Instruction& Images::texel_pointer_of(Id pointer) const { return *texel_pointers_.at(pointer); }

bool Images::keeps_texel_pointer(const Instruction& maker) {
  texel_pointers_[maker.id()] = maker.is(spv::OpCopyObject) ? &texel_pointer_of(maker.operand(0)) : &maker;
  if (survey_.escape_remark(maker.id()) != Remark::None) context_.remarks.add(Remark::UnknownInstruction);
  return survey_.escapes(maker.id()) || !texel_needs_code(texel_pointer_of(maker.id()));
}

Type Images::image_type_of(const Instruction& texel_pointer) const {
  const Id first = texel_pointer.operand(0);
  return image_operand(texel_pointer) == 0 ? module_.type_of(first).pointee() : module_.type(first);
}

TexelVerdict Images::judge_texel_pointer(const Instruction& texel_pointer) const {
  return judge_texel(context_, image_type_of(texel_pointer), texel_pointer, *texel_operands(texel_pointer));
}

bool Images::texel_needs_code(const Instruction& texel_pointer) {
  const Id image = texel_pointer.operand(image_operand(texel_pointer));
  return judge_texel_pointer(texel_pointer).standing.needs_code ||
         (survey_.role(image) == Survey::Role::Pointer && verdicts_.standing(paths_.of(image)).needs_code);
}

void Images::guard_atomic(Instruction& atomic, BlockNumber block) {
  block_ = block;
  const Instruction& original = texel_pointer_of(atomic.operand(0));
  const size_t place = image_operand(original);
  const TexelVerdict texel = judge_texel_pointer(original);
  Builder b{module_, before(atomic)};
  Handle handle;
  const Id variable = safe_descriptor(b, atomic, original.operand(place), Placement::StandIn, handle);
  count_access(context_, handle.standing += texel.standing);
  if (!handle.standing.needs_code) return;

  Annotations& annotations = module_.annotations();
  const bool non_uniform = annotations.has(atomic.operand(0), spv::DecorationNonUniform) ||
                           annotations.has(original.id(), spv::DecorationNonUniform) ||
                           paths_.of(original.operand(place)).non_uniform;
  const auto as_uniform_as_original = [&](Id id) {
    if (non_uniform) annotations.add(id, spv::DecorationNonUniform);
    return id;
  };
  Guard descriptor(context_, b, atomic, Operation::Atomic);
  descriptor.conditions.indices = texel.indices;
  descriptor.conditions.add(b, handle.conditions);
  substitute(b, atomic, descriptor.branch(atomic.type(), [&] {
    Guard guard(context_, b, atomic, Operation::Atomic);
    Words operands(original.operands().begin(), original.operands().end());
    if (texel.standing.needs_code) {
      const Id image = as_uniform_as_original(b.emit(spv::OpLoad, image_type_of(original), {variable}));
      operands = check_texel(context_, guard, texel.policy, image, original, *texel_operands(original));
    }
    operands[place] = variable;
    return guard.branch(
        atomic.type(), [&] { return b.copy_with(atomic, 0, as_uniform_as_original(b.copy_with(original, operands))); });
  }));
}

}  // namespace spvguard::bounds
