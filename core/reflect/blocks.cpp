// Describes the types in the order of their declarations, so that parts come before wholes.
#include <spvguard/blocks.h>

#include <algorithm>

#include "core/reflect/defaults.h"
#include "core/reflect/names.h"

namespace spvguard {
namespace {

using BlockKind = BlockType::Kind;

BlockType describe_struct(const Annotations& annotations, Type type) {
  BlockType described{BlockKind::Struct};
  for (Word member = 0; const Id part : type.declaration().operands()) {
    described.members.push_back({std::string(annotations.member_name(type, member)), part,
                                 annotations.member_value(type, member, spv::DecorationOffset).value_or(0),
                                 annotations.member_value(type, member, spv::DecorationMatrixStride).value_or(0),
                                 annotations.member_has(type, member, spv::DecorationRowMajor)});
    ++member;
  }
  return described;
}

std::optional<BlockType> describe_type(const Module& module, const DefaultValues& defaults, Type type) {
  if (type.is_scalar()) return BlockType{.scalar = scalar_type_name(type)};
  if (type.is_pointer()) return BlockType{.scalar = "uint64"};
  if (type.is_struct()) return describe_struct(module.annotations(), type);
  if (type.is(spv::OpTypeVector, spv::OpTypeMatrix))
    return BlockType{type.is_vector() ? BlockKind::Vector : BlockKind::Matrix, "", type.element(),
                     type.length().value_or(0)};
  if (!type.is_array()) return std::nullopt;
  return BlockType{BlockKind::Array, "", type.element(),
                   type.is(spv::OpTypeArray) ? defaults[type.declaration().operand(1)].value_or(0) : 0,
                   module.annotations().value(type, spv::DecorationArrayStride).value_or(0)};
}

Blocks blocks_of(const Module& module) {
  const DefaultValues defaults(module);
  const Annotations& annotations = module.annotations();
  Blocks blocks;
  const auto is_known = [&](Id type) { return blocks.types.contains(type); };
  for (const Instruction& global : module.section(Section::Globals)) {
    if (global.is(spv::OpTypeForwardPointer)) blocks.types[global.operand(0)] = {.scalar = "uint64"};
    if (global.is(spv::OpVariable)) {
      const Type block = module.type_of(global.id()).pointee().innermost();
      const std::optional<Word> binding = annotations.value(global.id(), spv::DecorationBinding);
      if (!block.is_struct() || !is_known(block) || (!binding && global.operand(0) != spv::StorageClassPushConstant))
        continue;
      blocks.variables.push_back({std::string(annotations.name(global.id())), std::string(annotations.name(block)),
                                  binding, annotations.value(global.id(), spv::DecorationDescriptorSet).value_or(0),
                                  block});
    } else if (auto type = describe_type(module, defaults, {module, global})) {
      const bool is_whole = (type->element == 0 || is_known(type->element)) &&
                            std::ranges::all_of(type->members, is_known, &BlockMember::type);
      if (is_whole) blocks.types.try_emplace(global.id(), std::move(*type));
    }
  }
  return blocks;
}

}  // namespace

Blocks reflect_blocks(WordSpan module) {
  try {
    return blocks_of(Module(module));
  } catch (const BadModule& fault) {
    return {fault.what()};
  }
}

}  // namespace spvguard
