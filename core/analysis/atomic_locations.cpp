// Traces each atomic's pointer to its variables, and spreads what it touches to the variables that alias them.
#include "core/analysis/atomic_locations.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/aliasing.h"

namespace spvguard {
namespace {

constexpr size_t kMaxAliases = 256;

// The pointers that a root is made from: the choices of a phi or select, or the base of an OpPtrAccessChain.
Words sources_of(const Instruction& root) {
  if (root.is(spv::OpSelect)) return {root.operand(1), root.operand(2)};
  if (root.is(spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain)) return {root.operand(0)};
  Words sources;
  for (size_t operand = 0; root.is(spv::OpPhi) && operand < root.operand_count(); operand += 2) {
    sources.push_back(root.operand(operand));
  }
  return sources;
}

bool is_traceable_root(const Instruction& root) {
  return root.is(spv::OpVariable, spv::OpFunctionParameter, spv::OpSelect, spv::OpPhi, spv::OpPtrAccessChain,
                 spv::OpInBoundsPtrAccessChain, spv::OpConstantNull, spv::OpUndef);
}

// Variables with the same key are the same memory. All of a shader's workgroup blocks are.
std::optional<std::pair<Word, Word>> memory_key(const Module& module, const Instruction& variable) {
  if (!variable.is(spv::OpVariable) || !module.type_of(variable.id()).is(spv::OpTypePointer)) return std::nullopt;
  const Annotations& annotations = module.annotations();
  const Type block = module.type_of(variable.id()).pointee().innermost();
  const Word storage = variable.operand(0);
  if (storage == spv::StorageClassWorkgroup && block.is_block()) return std::pair(~Word{0}, ~Word{0});
  const std::optional<Word> binding = annotations.value(variable.id(), spv::DecorationBinding);
  if (!binding || !block.is_storage_buffer_in(storage)) return std::nullopt;
  return std::pair(annotations.value(variable.id(), spv::DecorationDescriptorSet).value_or(0), *binding);
}

}  // namespace

AtomicLocations::AtomicLocations(Module& module, const CallGraph& graph) : module_(module), paths_(module) {
  for (const Id function : graph.callees_first()) find_atomics(module.function(function));
  spread_to_aliases(graph);
}

bool AtomicLocations::is_in_shared_memory(Id pointer) const {
  const Instruction* value = module_.try_definition(pointer);
  if (!value || !value->type() || !module_.type_of(pointer).is_pointer()) return false;
  const Word storage = module_.type_of(pointer).storage_class();
  return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
         storage == spv::StorageClassWorkgroup || storage == spv::StorageClassPhysicalStorageBuffer ||
         storage == spv::StorageClassTaskPayloadWorkgroupEXT;
}

// The path's key in `touched_`. Zero if its root cannot be traced.
Id AtomicLocations::root_key(const Path& path) const {
  if (!path.pointee || path.is_untyped()) return 0;
  if (path.storage_class != spv::StorageClassPhysicalStorageBuffer)
    return is_traceable_root(*path.root) ? path.root->id() : 0;
  const Step* first = path.last;
  while (first && first->previous) first = first->previous;
  return first ? first->container.id() : path.pointee;
}

// A callee has been seen before its callers, so its parameters' footprints are complete.
void AtomicLocations::find_atomics(const Function& function) {
  for (const Instruction& instruction : function.body()) {
    if (instruction.kind() == Kind::Atomic && is_in_shared_memory(instruction.operand(0))) {
      add_footprint(instruction.operand(0), Footprint::Atomic);
    } else if (instruction.is(spv::OpFunctionCall)) {
      const std::vector<Instruction*> parameters = module_.function(instruction.operand(0)).parameters();
      module_.budget().spend(parameters.size() * Budget::kLookUp);
      for (size_t position = 0; position < parameters.size(); ++position) {
        const auto found = touched_.find(parameters[position]->id());
        if (found != touched_.end()) add_footprint(instruction.operand(1 + position), found->second);
      }
    }
  }
}

void AtomicLocations::add_footprint(Id pointer, Footprint footprint) {
  for (std::vector<std::pair<Id, Footprint>> pending{{pointer, footprint}}; !pending.empty();) {
    const auto [next, of_pointee] = pending.back();
    pending.pop_back();
    module_.budget().spend(Budget::kLookUp);
    const Path& path = paths_.of(next);
    const Id key = root_key(path);
    if (!key) {
      ++untracked_atomics_;
      continue;
    }
    if (path.storage_class != spv::StorageClassPhysicalStorageBuffer) {
      (path.storage_class == spv::StorageClassWorkgroup ? touches_workgroup_ : touches_buffers_) = true;
    }
    const Footprint before = touched_[key];
    const Footprint merged = touched_[key] =
        footprints_.merge(before, footprints_.widen_to_root(module_, of_pointee, path));
    if (merged == before || key != path.root->id()) continue;
    for (const Id source : sources_of(*path.root)) pending.emplace_back(source, merged);
  }
}

void AtomicLocations::spread_to_aliases(const CallGraph& graph) {
  std::unordered_map<Id, Footprint> spread = touched_;
  // Two entry points may each have their own buffer at one binding.
  for (const EntryPoint& entry_point : module_.entry_points()) {
    std::map<std::pair<Word, Word>, Words> aliases;
    for (const Id variable : graph.globals_used_by(entry_point.function())) {
      if (const auto key = memory_key(module_, module_.definition(variable))) aliases[*key].push_back(variable);
    }
    for (const auto& [key, variables] : aliases) {
      for (const Id original : variables) {
        const auto found = touched_.find(original);
        if (found == touched_.end()) continue;
        if (variables.size() > kMaxAliases) throw BadModule("it has more than 256 variables at one binding");
        module_.budget().spend(variables.size() * Budget::kLookUp);
        for (const Id view : variables) {
          const Footprint seen = footprint_on_alias(module_, footprints_, module_.type_of(original).pointee(),
                                                    found->second, module_.type_of(view).pointee());
          spread[view] = footprints_.merge(spread[view], seen);
        }
      }
    }
  }
  touched_ = std::move(spread);
}

void AtomicLocations::enter(const Function& function, const std::vector<Footprint>& arguments) {
  const std::vector<Instruction*> parameters = function.parameters();
  for (size_t position = 0; position < parameters.size(); ++position) {
    touched_[parameters[position]->id()] = position < arguments.size() ? arguments[position] : Footprint::None;
  }
  // A phi or select has the footprints of all its sources. In a loop a source may come later, so this repeats until
  // nothing changes.
  std::vector<const Instruction*> joins;
  for (const Instruction& instruction : function.body()) {
    if (instruction.is(spv::OpSelect, spv::OpPhi, spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain) &&
        is_in_shared_memory(instruction.id()) && root_key(paths_.of(instruction.id())) == instruction.id()) {
      joins.push_back(&instruction);
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Instruction* join : joins) {
      Footprint merged = touched_[join->id()];
      module_.budget().spend(join->operand_count() * Budget::kLookUp);
      for (const Id source : sources_of(*join)) merged = footprints_.merge(merged, footprint_of(source));
      changed |= std::exchange(touched_[join->id()], merged) != merged;
    }
  }
}

Footprint AtomicLocations::footprint_of(Id pointer) {
  if (!is_in_shared_memory(pointer)) return Footprint::None;
  const Path& path = paths_.of(pointer);
  const auto found = touched_.find(root_key(path));
  return found == touched_.end() ? Footprint::None : footprints_.narrow_to_pointee(module_, found->second, path);
}

bool AtomicLocations::may_be_touched_but_untracked(Id pointer) {
  if (!is_in_shared_memory(pointer)) return false;
  const Path& path = paths_.of(pointer);
  if (root_key(path) || path.storage_class == spv::StorageClassPhysicalStorageBuffer) return false;
  return path.storage_class == spv::StorageClassWorkgroup ? touches_workgroup_ : touches_buffers_;
}

}  // namespace spvguard
