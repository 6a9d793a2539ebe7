// Drops the functions and global variables that no entry point reaches.
//
//     uniform sampler2D t; void unused() { ... } void main() {}    becomes    void main() {}
#include "core/ir/operands.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/globals.h"

namespace spvguard::fixes {
namespace {

// A variable of any other storage class is matched with another stage's, so it must stay even if this stage never uses
// it.
bool matters_only_if_used(Word storage_class) {
  switch (storage_class) {
    case spv::StorageClassPrivate:
    case spv::StorageClassWorkgroup:
    case spv::StorageClassUniformConstant:
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPushConstant: return true;
    default: return false;
  }
}

// Before SPIR-V 1.4 an interface lists only inputs and outputs, so it says nothing of a ray's payload.
void keep_stage_interfaces(const Module& module, IdSet& reached) {
  for (const EntryPoint& entry_point : module.entry_points()) {
    for (const Id variable : entry_point.interface()) {
      if (!matters_only_if_used(module.type_of(variable).storage_class())) reached[variable] = true;
    }
  }
  for (const Instruction& global : module.section(Section::Globals)) {
    if (!global.is_global_variable()) continue;
    const Word storage = global.operand(0);
    const bool always_listed = storage == spv::StorageClassInput || storage == spv::StorageClassOutput;
    if (!always_listed && !matters_only_if_used(storage)) reached[global.id()] = true;
  }
}

// Unlike the call graph, this counts the ids that debug instructions name, since those must stay defined.
IdSet reached_ids(Module& module) {
  IdSet reached = pinned_ids(module);
  keep_stage_interfaces(module, reached);
  Words pending;
  for (const Function& function : module.functions()) {
    if (reached[function.id()]) pending.push_back(function.id());
  }
  while (!pending.empty()) {
    const Function& function = module.function(pending.back());
    pending.pop_back();
    for (const Instruction& instruction : function.body()) {
      for_each_id_operand(module, instruction, [&](size_t operand) {
        const Instruction* used = module.try_definition(instruction.operand(operand));
        if (!used || reached[used->id()]) return;
        reached[used->id()] = true;
        if (used->is(spv::OpFunction)) pending.push_back(used->id());
      });
    }
  }
  return reached;
}

}  // namespace

void fix_prune_globals(PassContext& context) {
  Module& module = context.module;
  if (module.has_capability(spv::CapabilityLinkage)) return context.skip("other modules may link to this one");
  if (module.has_capability(newer::CapabilityGraphARM)) return context.skip("the module has a data graph");
  const IdSet reached = reached_ids(module);

  const size_t functions = module.functions().size();
  module.remove_functions([&](const Function& function) { return !reached[function.id()]; });
  Words unused;
  for (const Instruction& global : module.section(Section::Globals)) {
    if (global.is_global_variable() && !reached[global.id()]) unused.push_back(global.id());
  }
  remove_globals(module, unused);
  context.count_changes(functions - module.functions().size() + unused.size());
}

}  // namespace spvguard::fixes
