// Looks for the BuiltIn decoration on variables and on the members of their blocks.
#include "core/passes/built_ins.h"

#include <algorithm>
#include <unordered_map>

namespace spvguard {

std::vector<BuiltIn> find_built_ins(const Module& module, Word built_in, Word storage_class) {
  std::unordered_map<Id, Word> members;
  for (const Instruction& decoration : module.section(Section::Annotations)) {
    if (decoration.is(spv::OpMemberDecorate) && decoration.operand(2) == spv::DecorationBuiltIn &&
        decoration.operand(3) == built_in) {
      members[decoration.operand(0)] = decoration.operand(1);
    }
  }
  std::vector<BuiltIn> found;
  for (const Instruction& variable : module.section(Section::Globals)) {
    if (!variable.is(spv::OpVariable) || variable.operand(0) != storage_class) continue;
    const auto member = members.find(module.type(variable.type()).pointee().innermost());
    if (member != members.end()) {
      found.push_back({variable.id(), member->second});
    } else if (module.annotations().value(variable.id(), spv::DecorationBuiltIn) == built_in) {
      found.push_back({variable.id(), std::nullopt});
    }
  }
  return found;
}

Id pointer_to(Builder& b, const BuiltIn& built_in) {
  return built_in.member ? b.access_chain(built_in.variable, {b.u32(*built_in.member)}) : built_in.variable;
}

const BuiltIn* BuiltInInput::listed_by(const Module& module, const EntryFunction& entry) const {
  const auto listed = std::ranges::find_if(declared_, [&](const BuiltIn& input) {
    return std::ranges::any_of(entry.entry_points, [&](const EntryPoint& entry_point) {
      module.budget().spend(entry_point.interface().size() + 1);
      return std::ranges::count(entry_point.interface(), input.variable) > 0;
    });
  });
  return listed != declared_.end() ? &*listed : nullptr;
}

Id BuiltInInput::pointer(Builder& b, const EntryFunction& entry, Id type) {
  Module& module = b.module();
  const BuiltIn* listed = listed_by(module, entry);
  if (!listed && !added_) {
    added_ = b.global_variable(spv::StorageClassInput, type);
    module.annotations().add(added_, spv::DecorationBuiltIn, {built_in_});
  }
  const BuiltIn input = listed ? *listed : BuiltIn{added_, std::nullopt};
  for (const EntryPoint& entry_point : entry.entry_points) module.add_to_interface(entry_point, input.variable);
  return pointer_to(b, input);
}

}  // namespace spvguard
