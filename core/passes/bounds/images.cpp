// Carries a descriptor's checks from its load to the image instructions that use it, and guards those.
#include "core/passes/bounds/images.h"

#include "core/passes/bounds/site_names.h"

namespace spvguard::bounds {

bool may_branch_around(const Instruction& image_instruction) {
  return texel_operands(image_instruction) ||
         image_instruction.is(spv::OpImageSampleExplicitLod, spv::OpImageSampleDrefExplicitLod,
                              spv::OpImageSampleProjExplicitLod, spv::OpImageSampleProjDrefExplicitLod,
                              spv::OpImageSparseSampleExplicitLod, spv::OpImageSparseSampleDrefExplicitLod,
                              spv::OpImageQuerySize, spv::OpImageQuerySizeLod, spv::OpImageQueryLevels,
                              spv::OpImageQuerySamples);
}

// Gives a pointer whose index is in range, and adds to `handle` the checks that say whether it is the index that the
// shader asked for.
Id ImageGuards::safe_descriptor(Builder& b, const Instruction& user, Id pointer, GuardForm form, Handle& handle) {
  if (collector_.role(pointer) != UseCollector::Role::Pointer) return pointer;
  const Path& path = paths_.of(pointer);
  handle.status = planner_.status_of(path);
  handle.conditions.index_count = checkable_indices(module_, path.last);
  if (!handle.status.needs_rewrite) return pointer;
  Guard guard(context_, b, user, Operation::Read);
  guard.conditions = std::move(handle.conditions);
  chains_.check(guard, path, form, block_);
  handle.conditions = std::move(guard.conditions);
  return chains_.build(b, path, pointer);
}

void ImageGuards::track_handle(Instruction& producer, BlockNumber block) {
  block_ = block;
  Builder b{module_, before(producer)};
  const Remark escape = collector_.escape_remark(producer.id());
  Handle handle;
  if (producer.is(spv::OpLoad)) {
    const GuardForm form = collector_.escapes(producer.id()) ? GuardForm::SelectLast : GuardForm::SelectFirst;
    producer.set_operand(0, safe_descriptor(b, producer, producer.operand(0), form, handle));
  } else {
    for (const Id source : producer.operands()) {
      const auto found = handles_.find(source);
      if (found == handles_.end()) continue;
      handle.conditions.add(b, found->second.conditions);
      handle.status += found->second.status;
    }
  }
  if (escape != Remark::None) {
    Guard guard(context_, b, producer, Operation::Read);
    guard.conditions = handle.conditions;
    guard.count_any_failures();
    count_access(context_, when_clamped(handle.status, escape));
  }
  handles_[producer.id()] = std::move(handle);
}

// The image's size is asked under the descriptor's branch, because the descriptor that replaces a bad one may be
// unbound.
void ImageGuards::guard_access(Instruction& access) {
  const Id image = access.operand(0);
  const auto found = handles_.find(image);
  Handle handle = found == handles_.end() ? Handle{} : found->second;
  const std::optional<TexelOperands> positions = texel_operands(access);
  const TexelPlan texel = positions ? plan_texel(context_, module_.type_of(image), access, *positions) : TexelPlan{};
  count_access(context_, handle.status += texel.status);
  if (!handle.status.needs_rewrite) return;

  const Operation operation = access.is(spv::OpImageWrite) ? Operation::Write : Operation::Read;
  Builder b{module_, before(access)};
  Guard descriptor(context_, b, access, operation);
  descriptor.conditions.index_count = texel.index_count;
  descriptor.conditions.add(b, handle.conditions);
  if (!may_branch_around(access)) {
    return access.type() ? replace_access(b, access, descriptor.select(b.copy(access)))
                         : descriptor.count_any_failures();
  }
  replace_access(b, access, descriptor.branch(access.type(), [&] {
    if (!texel.status.needs_rewrite) return b.copy(access);
    Guard guard(context_, b, access, operation);
    const Words operands = check_texel(context_, guard, texel.policy, image, access, *positions);
    return guard.branch(access.type(), [&] { return b.copy_with(access, operands); });
  }));
}

// The OpImageTexelPointer behind any copies.
const Instruction& ImageGuards::texel_pointer_of(Id pointer) const { return *texel_pointers_.at(pointer); }

bool ImageGuards::keeps_texel_pointer(const Instruction& producer) {
  texel_pointers_[producer.id()] = producer.is(spv::OpCopyObject) ? &texel_pointer_of(producer.operand(0)) : &producer;
  if (collector_.escape_remark(producer.id()) != Remark::None) context_.remarks.add(Remark::UnknownInstruction);
  return collector_.escapes(producer.id()) || !texel_needs_rewrite(texel_pointer_of(producer.id()));
}

Type ImageGuards::image_type_of(const Instruction& texel_pointer) const {
  const Id first = texel_pointer.operand(0);
  return image_operand(texel_pointer) == 0 ? module_.type_of(first).pointee() : module_.type(first);
}

TexelPlan ImageGuards::plan_texel_pointer(const Instruction& texel_pointer) const {
  return plan_texel(context_, image_type_of(texel_pointer), texel_pointer, *texel_operands(texel_pointer));
}

bool ImageGuards::texel_needs_rewrite(const Instruction& texel_pointer) {
  const Id image = texel_pointer.operand(image_operand(texel_pointer));
  return plan_texel_pointer(texel_pointer).status.needs_rewrite ||
         (collector_.role(image) == UseCollector::Role::Pointer && planner_.status_of(paths_.of(image)).needs_rewrite);
}

void ImageGuards::guard_atomic(Instruction& atomic, BlockNumber block) {
  block_ = block;
  const Instruction& original = texel_pointer_of(atomic.operand(0));
  const size_t position = image_operand(original);
  const TexelPlan texel = plan_texel_pointer(original);
  Builder b{module_, before(atomic)};
  Handle handle;
  const Id variable = safe_descriptor(b, atomic, original.operand(position), GuardForm::SelectFirst, handle);
  count_access(context_, handle.status += texel.status);
  if (!handle.status.needs_rewrite) return;

  Annotations& annotations = module_.annotations();
  const bool non_uniform = annotations.has(atomic.operand(0), spv::DecorationNonUniform) ||
                           annotations.has(original.id(), spv::DecorationNonUniform) ||
                           paths_.of(original.operand(position)).non_uniform;
  const auto inherit_non_uniform = [&](Id id) {
    if (non_uniform) annotations.add(id, spv::DecorationNonUniform);
    return id;
  };
  Guard descriptor(context_, b, atomic, Operation::Atomic);
  descriptor.conditions.index_count = texel.index_count;
  descriptor.conditions.add(b, handle.conditions);
  replace_access(b, atomic, descriptor.branch(atomic.type(), [&] {
    Guard guard(context_, b, atomic, Operation::Atomic);
    Words operands(original.operands().begin(), original.operands().end());
    if (texel.status.needs_rewrite) {
      const Id image = inherit_non_uniform(b.emit(spv::OpLoad, image_type_of(original), {variable}));
      operands = check_texel(context_, guard, texel.policy, image, original, *texel_operands(original));
    }
    operands[position] = variable;
    return guard.branch(atomic.type(),
                        [&] { return b.copy_with(atomic, 0, inherit_non_uniform(b.copy_with(original, operands))); });
  }));
}

}  // namespace spvguard::bounds
