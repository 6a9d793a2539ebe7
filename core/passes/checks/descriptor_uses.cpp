// Follows pointers, images and samplers back through chains, loads, copies and OpSampledImage.
#include "core/passes/checks/descriptor_uses.h"

#include <algorithm>

#include "core/ir/operands.h"
#include "core/passes/lowering.h"

namespace spvguard::checks {
namespace {

bool is_image_or_sampler(Type type) { return type.is(spv::OpTypeImage, spv::OpTypeSampler, spv::OpTypeSampledImage); }

// How many of its first operands a descriptor passes through. Zero if the instruction does not pass one on.
size_t passed_operands(const Instruction& link) {
  if (link.is(spv::OpSampledImage)) return 2;
  return link.is(spv::OpCopyObject, spv::OpImage, spv::OpImageTexelPointer, spv::OpLoad, newer::OpRawAccessChainNV,
                 spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain)
             ? 1
             : 0;
}

bool is_access(const Instruction& instruction) {
  if (instruction.kind() == Kind::Image) return !passed_operands(instruction);
  return instruction.is(spv::OpLoad, spv::OpStore, spv::OpArrayLength, spv::OpCopyMemorySized) ||
         instruction.kind() == Kind::Atomic || accesses_cooperatively(instruction);
}

}  // namespace

bool DescriptorUses::holds_descriptor(Id value) const {
  const Instruction* definition = module_.try_definition(value);
  if (!definition || !definition->type() || definition->is(spv::OpFunction)) return false;
  const Type type = module_.type(definition->type());
  if (!type.is_pointer()) return is_image_or_sampler(type);
  switch (type.storage_class()) {
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassImage: return true;
    case spv::StorageClassUniformConstant: return type.is(spv::OpTypePointer) && is_image_or_sampler(type.pointee());
    default: return false;
  }
}

void DescriptorUses::lower_copies() {
  for (Instruction& instruction : module_.find({spv::OpCopyMemory, spv::OpExtInst})) {
    if (instruction.is(spv::OpCopyMemory)) {
      if (holds_descriptor(instruction.operand(0)) || holds_descriptor(instruction.operand(1)))
        lower_copy(module_, instruction);
    } else if (stores_second_result(module_, instruction) && holds_descriptor(instruction.operand(3))) {
      lower_second_result(module_, instruction);
    }
  }
}

std::vector<DescriptorUse> DescriptorUses::find(const Function& function) {
  std::vector<DescriptorUse> uses;
  BlockNumber block = 0;
  for (Instruction& instruction : function.body()) {
    block += instruction.is(spv::OpLabel);
    if (instruction.takes_no_pointers() || (!is_access(instruction) && !instruction.is(spv::OpFunctionCall))) continue;
    // Loading an image is not yet a use of it.
    if (instruction.is(spv::OpLoad) && is_image_or_sampler(module_.type(instruction.type()))) continue;
    for_each_id_operand(module_, instruction, [&](size_t operand) {
      if ((operand > 0 && instruction.is(spv::OpStore)) || !holds_descriptor(instruction.operand(operand))) return;
      DescriptorUse& use = uses.emplace_back(DescriptorUse{&instruction, block, operand});
      if (!trace(instruction.operand(operand), use.origins)) use.origins.clear();
    });
  }
  return uses;
}

bool DescriptorUses::trace_pointer(Id pointer, std::vector<DescriptorOrigin>& origins) {
  const Path& path = paths_.of(pointer);
  if (path.is_untyped() || path.root->is(spv::OpLoad)) return false;
  if (passed_operands(*path.root)) return trace(path.root->operand(0), origins);
  if (!path.root->is(spv::OpVariable, spv::OpFunctionParameter) || !holds_descriptor(pointer)) return false;

  const Type pointee = module_.type(path.root->type()).pointee();
  const bool is_array =
      pointee.is_array() && (pointee.element().is_block() || is_image_or_sampler(pointee.innermost()));
  const Step* first = path.last;
  while (first && first->previous) first = first->previous;
  if (is_array && (!first || !path.root->is(spv::OpVariable) || pointee.element().is_array())) return false;
  origins.push_back({path.root, pointer, is_array ? first : nullptr});
  return true;
}

bool DescriptorUses::trace(Id value, std::vector<DescriptorOrigin>& origins) {
  const Budget::DepthGuard depth_guard(module_.budget());
  module_.budget().spend(Budget::kLookUp);
  const Instruction* link = &module_.definition(value);
  if (module_.type(link->type()).is_pointer()) return trace_pointer(value, origins);
  while (link->is(spv::OpCopyObject)) {
    module_.budget().spend(Budget::kLookUp);
    link = &module_.definition(link->operand(0));
  }
  if (link->is(spv::OpFunctionParameter)) {
    origins.push_back({link});
    return true;
  }
  if (link->is(spv::OpImage) && trace(link->operand(0), origins)) {
    // The image alone is wanted, so a separate sampler plays no part.
    if (module_.definition(link->operand(0)).is(spv::OpSampledImage)) origins.pop_back();
    return true;
  }
  if (link->is(spv::OpSampledImage)) return trace(link->operand(0), origins) && trace(link->operand(1), origins);
  return link->is(spv::OpLoad) && trace_pointer(link->operand(0), origins);
}

Id DescriptorUses::rebuild(Builder& b, Id value, std::span<const DescriptorOrigin> origins,
                           std::span<const Id> indices) {
  const Budget::DepthGuard depth_guard(module_.budget());
  const Instruction& link = module_.definition(value);
  const auto origin = std::ranges::find(origins, value, &DescriptorOrigin::pointer);
  if (origin != origins.end()) {
    if (!origin->element) return value;
    const Path& path = paths_.of(value);
    std::vector<const Step*> steps;
    path.gather_steps(steps);
    Words chosen{indices[origin - origins.begin()]};
    for (const Step* step : std::span(steps).subspan(1)) chosen.push_back(step->index);
    const Id chain = b.emit(spv::OpAccessChain, link.type(), {path.root->id()}, chosen);
    module_.annotations().copy(value, chain);
    if (path.non_uniform) module_.annotations().add(chain, spv::DecorationNonUniform);
    return chain;
  }
  Words operands(link.operands().begin(), link.operands().end());
  for (size_t at = 0; at < passed_operands(link); ++at) operands[at] = rebuild(b, link.operand(at), origins, indices);
  return std::ranges::equal(operands, link.operands()) ? value : b.copy_with(link, operands);
}

}  // namespace spvguard::checks
