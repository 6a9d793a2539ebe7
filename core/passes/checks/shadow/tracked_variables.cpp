// A variable is lost if its pointer goes anywhere but into a chain, an access or a call.
#include "core/passes/checks/shadow/tracked_variables.h"

#include <algorithm>

#include "core/ir/operands.h"

namespace spvguard::checks {
namespace {

constexpr uint32_t kMostLocalScalars = 4096;

}  // namespace

TrackedVariables::TrackedVariables(SanitizerContext& context) : context_(context), module_(context.module) {
  for (const EntryPoint& entry_point : module_.entry_points()) {
    // In these stages, invocations write to each other's outputs.
    has_own_outputs_ &= entry_point.stage() != Stage::TessellationControl && entry_point.stage() != Stage::Mesh &&
                        entry_point.stage() != Stage::Task;
  }
  for (const Function& function : module_.functions()) {
    if (!is_from_input(module_, function)) continue;
    body_numbers_[function.id()] = bodies_.size();
    Body& body = bodies_.emplace_back(Body{&function, {}, function.parameters()});
    for (Instruction& instruction : function.body()) {
      if (!module_.is_debug(instruction)) body.instructions.push_back(&instruction);
    }
  }
  for (const Body& body : bodies_) {
    for (const Instruction* instruction : body.instructions) follow(*instruction);
  }
  for (std::unordered_set<Id>* set : {&lost_, &dynamic_}) {
    std::unordered_set<Id> families;
    for (const Id variable : *set) families.insert(families_.find(variable));
    *set = std::move(families);
  }
}

const TrackedVariables::Body* TrackedVariables::body_of(Id function) const {
  const auto found = body_numbers_.find(function);
  return found != body_numbers_.end() ? &bodies_[found->second] : nullptr;
}

bool TrackedVariables::is_own_memory(Id id) const {
  const Instruction* pointer = id < bound_ ? module_.try_definition(id) : nullptr;
  if (!pointer || !pointer->type() || pointer->is(spv::OpFunction) || !module_.type(pointer->type()).is_pointer())
    return false;
  const Word storage = module_.type(pointer->type()).storage_class();
  return storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
         storage == spv::StorageClassWorkgroup || (storage == spv::StorageClassOutput && has_own_outputs_);
}

Id TrackedVariables::variable_of(Id id) {
  if (!is_own_memory(id)) return 0;
  const Path& path = paths_.of(id);
  const Id root = path.root->id();
  const bool is_variable = path.root->is(spv::OpVariable) ||
                           (path.root->is(spv::OpFunctionParameter) && path.storage_class == spv::StorageClassFunction);
  if (!is_variable || !module_.type(path.root->type()).is(spv::OpTypePointer) || lost_.contains(families_.find(root)))
    return 0;
  const uint32_t count = scalars(root);
  if (path.storage_class != spv::StorageClassWorkgroup) return count - 1 < kMostLocalScalars ? root : 0;
  return count != 0 && !context_.shadow.has_aliases() ? root : 0;
}

void TrackedVariables::follow_access(const Instruction& access) {
  const Path& path = paths_.of(access.operand(0));
  const Id root = path.root->id();
  const Step* first = nullptr;
  for (const Step* step = path.last; step; step = step->previous) {
    module_.budget().spend(1);
    if (!module_.constant_value(step->index)) dynamic_.insert(root);
    first = step;
  }
  if (!is_store(access)) return;
  last_stores_[{root, std::nullopt}] = &access;
  if (path.storage_class == spv::StorageClassOutput) write_masks_[root] |= write_mask_of(access);
  if (first && first->container.is_struct())
    last_stores_[{root, static_cast<Word>(module_.constant_value(first->index).value_or(0))}] = &access;
  // A large value has no tags to store, but one store can clear those of a whole local variable.
  const bool is_large = context_.sizes.scalars(accessed_type(module_, access)).value_or(0) > kMostTaggedScalars;
  if (is_large && (path.last || path.storage_class == spv::StorageClassWorkgroup)) lost_.insert(root);
}

// Tags are copied into a parameter and back, which is right only if the callee has no other way to the variable.
void TrackedVariables::follow_call(const Instruction& call) {
  const Body* callee = body_of(call.operand(0));
  const WordSpan arguments = call.operands(1);
  std::unordered_set<Id> passed;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!is_own_memory(arguments[i])) continue;
    const Path& path = paths_.of(arguments[i]);
    const Id root = path.root->id();
    const bool has_parameter = callee && i < callee->parameters.size();
    if (has_parameter) families_.join(root, callee->parameters[i]->id());
    if (!has_parameter || path.last || path.storage_class != spv::StorageClassFunction ||
        !path.root->is(spv::OpVariable, spv::OpFunctionParameter) || !passed.insert(root).second) {
      lost_.insert(root);
    }
  }
}

void TrackedVariables::follow(const Instruction& instruction) {
  if (instruction.is(spv::OpFunctionCall)) return follow_call(instruction);
  emits_vertices_ |= instruction.is(spv::OpEmitVertex, spv::OpEmitStreamVertex);
  if (instruction.takes_no_pointers() ||
      instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject, spv::OpCooperativeMatrixLoadNV,
                     newer::OpCooperativeMatrixLoadKHR)) {
    return;
  }
  const bool is_access = is_load(instruction) || is_store(instruction) || instruction.kind() == Kind::Atomic;
  for_each_id_operand(module_, instruction, [&](size_t position) {
    const Id operand = instruction.operand(position);
    if (!is_own_memory(operand)) return;
    if (is_access && position == 0) return follow_access(instruction);
    lost_.insert(paths_.of(operand).root->id());
  });
}

Words TrackedVariables::outputs_of(Id function) {
  Words outputs;
  for (const EntryPoint& entry_point : module_.entry_points()) {
    module_.budget().spend(entry_point.interface().size() + 1);
    if (entry_point.function() != function) continue;
    for (const Id variable : entry_point.interface()) {
      if (variable_of(variable) && module_.type_of(variable).storage_class() == spv::StorageClassOutput)
        outputs.push_back(variable);
    }
    break;
  }
  return outputs;
}

Words TrackedVariables::outputs_sent_by(Id function, const Instruction& instruction) {
  if (instruction.is(spv::OpReturn) && !emits_vertices_) return outputs_of(function);
  // With several streams, nothing here says which outputs belong to which.
  if (!instruction.is(spv::OpEmitVertex) || module_.may_have(spv::OpEmitStreamVertex)) return {};
  const std::vector<EntryPoint> entry_points = module_.entry_points();
  return entry_points.size() == 1 ? outputs_of(entry_points[0].function()) : outputs_of(function);
}

// Such a store takes a component from a vector that was put together for the whole output. Any other has all bits.
Word TrackedVariables::write_mask_of(const Instruction& store) {
  const Step* step = paths_.of(store.operand(0)).last;
  const Instruction& stored = module_.definition(stored_value(store));
  const Instruction& value = stored.is(spv::OpBitcast) ? module_.definition(stored.operand(0)) : stored;
  if (!step || step->previous || !step->container.is_vector() || !value.is(spv::OpCompositeExtract)) return ~Word{0};
  const Instruction& whole = module_.definition(value.operand(0));
  const bool is_masked = whole.is(spv::OpCompositeConstruct, spv::OpConstantComposite, spv::OpBitcast) &&
                         module_.type(whole.type()).components() == step->container.components() &&
                         value.operand(1) < 4 && module_.constant_value(step->index) == value.operand(1);
  return is_masked ? Word{1} << value.operand(1) : ~Word{0};
}

Word TrackedVariables::masked_out_components(Id variable) const {
  const auto found = write_masks_.find(variable);
  return found != write_masks_.end() ? ~found->second : 0;
}

const Instruction* TrackedVariables::last_store(Id variable, std::optional<Word> member) const {
  const auto found = last_stores_.find({variable, member});
  return found != last_stores_.end() ? found->second : nullptr;
}

}  // namespace spvguard::checks
