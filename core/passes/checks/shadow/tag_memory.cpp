// The part of TagFlow that keeps tags in variables.
#include <algorithm>

#include "core/ir/memory_operands.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/shadow/tag_flow.h"

namespace spvguard::checks {

Id TagFlow::array_of(uint32_t cells, Id tag) {
  Declarations declare(module_);
  Id& type = array_types_[cells];
  if (!type) type = declare.new_type(spv::OpTypeArray, {tag_type_, declare.u32(cells)});
  Id& array = arrays_[{cells, tag}];
  if (!array) array = tag ? module_.intern(spv::OpConstantComposite, type, Words(cells, tag)) : declare.null(type);
  return array;
}

Id TagFlow::mailbox(Id owner, uint32_t cells) {
  Id& variable = shadows_[owner];
  if (!variable) variable = context_.pass.state.add_variable_with(array_of(cells, 0));
  return variable;
}

Id TagFlow::shadow_of(Id variable) {
  Id& shadow = shadows_[variable];
  if (shadow) return shadow;
  const Instruction& definition = module_.definition(variable);
  const Id first = array_of(cells_of(variable), first_tag_of(variable));
  // A function's variable starts afresh with each call.
  if (definition.is(spv::OpVariable) && !definition.is_global_variable())
    return shadow = Builder{module_, start_of(*function_)}.local_variable(*function_, module_.type_of(first), first);
  return shadow = context_.pass.state.add_variable_with(first);
}

Id TagFlow::cell_pointer(Builder& b, Id variable, Id cell) {
  const uint32_t last = cells_of(variable) - 1;
  if (module_.constant_value(cell).value_or(UINT64_MAX) > last)
    cell = b.glsl(GLSLstd450UMin, b.uint_type(), {cell, b.u32(last)});
  return b.access_chain(shadow_of(variable), {cell});
}

void TagFlow::reset_shadow(Builder& b, Id variable, Id tag) {
  b.store(shadow_of(variable), array_of(cells_of(variable), tag));
}

Words TagFlow::cells_touched(Builder& b, const Instruction& access) {
  const std::optional<ScalarOffset> offset =
      scalar_offset(module_, context_.sizes, variables_.path_of(access.operand(0)));
  if (!offset) return {};
  Words cells(scalars_of(accessed_type(module_, access)));
  const Id first = offset->terms.empty() || cells.empty() ? 0 : offset->build(b);
  for (Word i = 0; i < cells.size(); ++i)
    cells[i] = !first ? b.u32(offset->fixed + i) : i ? b.binary(spv::OpIAdd, first, b.u32(i)) : first;
  return cells;
}

bool TagFlow::has_only_fragment_shaders() const {
  return std::ranges::all_of(module_.entry_points(),
                             [](const EntryPoint& entry_point) { return entry_point.stage() == Stage::Fragment; });
}

// A built-in that the shader never stores to is not an output at all. glslang declares all of gl_PerVertex.
std::vector<TagFlow::OutputPart> TagFlow::parts_of_output(Id variable) {
  const Annotations& annotations = module_.annotations();
  const Type type = module_.type_of(variable).pointee();
  const Site names = bounds::site_in(module_, variables_.path_of(variable), nullptr);
  std::vector<OutputPart> parts;
  if (!type.is_block()) {
    const Instruction* store = variables_.last_store(variable);
    if (store || !annotations.has(variable, spv::DecorationBuiltIn))
      parts.push_back({0, variables_.scalars(variable), store, names});
    return parts;
  }
  for (Word member = 0; member < type.length().value_or(0); ++member) {
    const Instruction* store = variables_.last_store(variable, member);
    if (!store && annotations.member_has(type, member, spv::DecorationBuiltIn)) continue;
    OutputPart& part =
        parts.emplace_back(OutputPart{context_.sizes.scalars_before(type, member).value_or(0),
                                      context_.sizes.scalars(type.member(member)).value_or(0), store, names});
    part.member = member;
    part.names.member = annotations.member_name(type, member);
  }
  return parts;
}

}  // namespace spvguard::checks
