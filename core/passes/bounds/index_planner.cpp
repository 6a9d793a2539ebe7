// Finds the length that each index must stay below, tries to prove that it does, and applies the policy if not.
#include "core/passes/bounds/index_planner.h"

#include <algorithm>

#include "core/ir/memory_operands.h"

namespace spvguard::bounds {
namespace {

using Level = AccessStatus::Level;
using Source = Length::Source;

// SPIR-V reads every index as signed, so none reaches further.
constexpr uint64_t kLongestLiteral = uint64_t{1} << 31;

Length sized_length(const Module& module, Type container) {
  if (container.is(spv::OpTypeCooperativeMatrixNV, newer::OpTypeCooperativeMatrixKHR)) {
    return {Source::CooperativeMatrix, container};
  }
  if (const std::optional<uint64_t> length = container.length()) {
    return *length ? Length{Source::Literal, static_cast<Word>(std::min(*length, kLongestLiteral))} : Length{};
  }
  if (!container.is(spv::OpTypeArray, newer::OpTypeVectorIdEXT)) return {};
  const Id length = container.declaration().operand(1);
  return module.type_of(length).is_int() ? Length{Source::SpecConstant, length} : Length{};
}

// A driver would read a narrow unsigned index with its top bit set as negative.
bool needs_widening(const Module& module, Id index) {
  const Type type = module.type_of(index);
  if (type.width() >= 32 || type.is_signed()) return false;
  const std::optional<uint64_t> value = module.constant_value(index);
  return !value || (*value << 1 >> type.width()) != 0;
}

}  // namespace

void IndexPlanner::enter(const Function& function) {
  function_ = &function;
  analyzed_ = false;
  buffers_.enter(function);
}

IntegerRanges& IndexPlanner::ranges() {
  if (!analyzed_) ranges_.analyze(*function_);
  analyzed_ = true;
  return ranges_;
}

const RawChainPlan* IndexPlanner::raw_plan_of(const Path& path) const {
  if (!path.root->is(newer::OpRawAccessChainNV) || path.last) return nullptr;
  const auto found = raw_plans_.find(path.root->id());
  return found == raw_plans_.end() ? nullptr : &found->second;
}

AccessStatus IndexPlanner::status_of(const Path& path) const {
  if (const RawChainPlan* plan = raw_plan_of(path)) return plan->status;
  AccessStatus total = path.last ? plan_of(*path.last).status : AccessStatus{};
  if (!path.root->is(spv::OpVariable) && offsets_its_base(context_.module, *path.root)) {
    total += without_bound(path, Remark::PointerArithmetic);
  }
  return total;
}

AccessStatus IndexPlanner::status_of(const Path& path, const Instruction& access) const {
  AccessStatus total = status_of(path);
  const bool touches_memory = access.is(spv::OpLoad, spv::OpStore) || access.kind() == Kind::Atomic;
  if (!path.is_untyped() || !path.last || !touches_memory) return total;
  const Module& module = context_.module;
  const Type accessed = accessed_type(module, access);
  const Type element = module.type(path.pointee);
  const auto bits = [](Type type) {
    return type.scalar().is(spv::OpTypeInt, spv::OpTypeFloat) ? type.width() * type.components() : 0;
  };
  const bool fits = accessed.id() == element.id() || (bits(accessed) != 0 && bits(accessed) <= bits(element));
  return fits ? total : total += AccessStatus::unprotected(Remark::WideUntypedAccess);
}

std::optional<Level> IndexPlanner::level_of_constant_chain(const Instruction& chain) const {
  const Module& module = context_.module;
  const Type pointer = module.type_of(chain.operand(0));
  if (!pointer.is(spv::OpTypePointer) || pointer.storage_class() == spv::StorageClassUniformConstant)
    return std::nullopt;
  Type reached = pointer.pointee();
  Level level = Level::NoIndex;
  for (const Id index : chain.operands(1)) {
    const std::optional<uint64_t> value = module.constant_value(index);
    if (!value || *value >= reached.length().value_or(0)) return std::nullopt;
    if (*value > INT8_MAX && needs_widening(module, index)) return std::nullopt;
    if (!reached.is_struct()) level = Level::Constant;
    reached = reached.child(*value);
  }
  return level;
}

void IndexPlanner::plan_chain(Id pointer, BlockNumber block) {
  const Path& path = paths_.of(pointer);
  if (path.root->is(newer::OpRawAccessChainNV) && !path.last) return plan_raw_chain(*path.root, block);
  if (path.last && path.last->number >= plans_.size()) plans_.resize(2 * size_t{path.last->number} + 64);
  for (const Step* step = path.last; step && !plan_of(*step).is_planned; step = step->previous)
    unplanned_.push_back(step);
  for (; !unplanned_.empty(); unplanned_.pop_back()) {
    const Step& step = *unplanned_.back();
    IndexPlan& plan = plans_[step.number] = plan_step(path, step, block);
    plan.is_planned = true;
    if (step.previous) plan.status += plan_of(*step.previous).status;
  }
}

MemoryClass IndexPlanner::classify(const Path& path, const Step& step, const IndexPlan* previous) const {
  switch (path.storage_class) {
    case spv::StorageClassUniformConstant: return MemoryClass::Descriptor;
    case spv::StorageClassPhysicalStorageBuffer: return MemoryClass::Storage;
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassUniform: break;
    default: return MemoryClass::Local;
  }
  if (previous && previous->memory != MemoryClass::Descriptor) return previous->memory;
  if (step.container.is_array() && step.container.innermost().is_block()) return MemoryClass::Descriptor;
  return step.container.is_storage_buffer_in(path.storage_class) ? MemoryClass::Storage : MemoryClass::Uniform;
}

IndexPlan IndexPlanner::plan_step(const Path& path, const Step& step, BlockNumber block) {
  IndexPlan plan;
  plan.memory = classify(path, step, step.previous ? &plan_of(*step.previous) : nullptr);
  if (step.container.is_struct()) return plan;

  plan.policy = context_.options.bounds[plan.memory];
  if (plan.memory == MemoryClass::Descriptor && context_.descriptors.bounded_indices.contains(step.index)) {
    plan.status.level = Level::Guarded;
    return plan;
  }
  if (const Remark unbounded = find_length(path, step, plan); unbounded != Remark::None) {
    plan_without_length(path, step, plan, unbounded, block);
    return plan;
  }

  // A comparison with a 32-bit length proves nothing about an array that may be longer.
  ValueNumbering::Number runtime_length = 0;
  if (plan.length.source == Source::RuntimeArray && !step.previous->previous && !path.is_untyped() &&
      !buffers_.has_64_bit_indexing()) {
    const auto member = static_cast<Word>(context_.module.constant_value(step.previous->index).value_or(0));
    runtime_length = ranges().values().array_length_number(path.root->id(), member);
  }
  // The options do not give the value of a count's constant, and its default must not be taken for one.
  const bool is_count = plan.length.source == Source::SpecConstant && step.container.is(spv::OpTypeRuntimeArray);
  const Length known_length = is_count ? Length{Source::Literal, 1} : plan.length;
  const bool proven = is_provably_in_bounds(known_length, step.index, runtime_length, block);
  const bool in_buffer = plan.memory == MemoryClass::Storage || plan.memory == MemoryClass::Uniform;
  if (proven || !in_buffer || plan.policy == Policy::Off) {
    finish_plan(plan, step.index, proven);
  } else {
    plan_unproven(path, step, plan, block);
  }
  return plan;
}

IndexPlan IndexPlanner::plan_component(Type vector, Id index, BlockNumber block) {
  IndexPlan plan{sized_length(context_.module, vector)};
  plan.policy = context_.options.bounds[MemoryClass::Local];
  if (plan.length.source == Source::None) {
    plan.status = AccessStatus::unprotected(Remark::UnknownInstruction);
  } else {
    finish_plan(plan, index, is_provably_in_bounds(plan.length, index, 0, block));
  }
  return plan;
}

// Sets the plan's length. If the shader has no way to know it, gives the reason.
Remark IndexPlanner::find_length(const Path& path, const Step& step, IndexPlan& plan) {
  if (step.container.is(spv::OpTypeRuntimeArray)) {
    return plan.memory == MemoryClass::Descriptor ? find_descriptor_count(path, plan)
                                                  : find_runtime_length(path, step, plan);
  }
  plan.length = sized_length(context_.module, step.container);
  return plan.length.source == Source::None ? Remark::UnknownInstruction : Remark::None;
}

Remark IndexPlanner::find_descriptor_count(const Path& path, IndexPlan& plan) {
  const Annotations& annotations = context_.module.annotations();
  const Instruction* variable = path.variable(context_.module);
  if (!variable) return Remark::UnknownDescriptorCount;
  const std::optional<Word> binding = annotations.value(variable->id(), spv::DecorationBinding);
  if (!binding) return Remark::DescriptorHeap;
  const DescriptorBinding wanted{annotations.value(variable->id(), spv::DecorationDescriptorSet).value_or(0), *binding};

  for (const DescriptorCount& known : context_.options.descriptor_counts) {
    if (known.set != wanted.set || known.binding != wanted.binding) continue;
    if (known.count == 0) return Remark::UnknownDescriptorCount;
    plan.length = {Source::Literal, static_cast<Word>(std::min<uint64_t>(known.count, kLongestLiteral))};
    if (known.variable) plan.status.note = Remark::VariableDescriptorCount;
    return Remark::None;
  }
  if (plan.policy == Policy::Off) return Remark::BoundsOff;
  if (const Id constant = context_.options.descriptor_counts_as_constants ? count_constant(wanted) : 0) {
    plan.length = {Source::SpecConstant, constant};
    return Remark::None;
  }
  std::vector<DescriptorBinding>& missing = context_.result.missing_counts;
  context_.module.budget().spend(missing.size());
  if (std::ranges::find(missing, wanted) == missing.end()) missing.push_back(wanted);
  return Remark::UnknownDescriptorCount;
}

// The specialization constant that holds a binding's count, which is added if it is new. Zero if there can be none.
Id IndexPlanner::count_constant(const DescriptorBinding& binding) {
  const std::optional<Word> spec_id = descriptor_count_constant(binding.set, binding.binding);
  if (!spec_id) return 0;
  Module& module = context_.module;
  Annotations& annotations = module.annotations();
  if (count_constants_.empty()) {
    for (const Id id : annotations.ids_with(spv::DecorationSpecId)) {
      count_constants_[annotations.value(id, spv::DecorationSpecId).value_or(0)] = 0;
    }
  }
  const auto [known, is_new] = count_constants_.try_emplace(*spec_id, 0);
  if (is_new) {
    const Id word = Declarations(module).uint_type();
    known->second = module.insert(module.end_of(Section::Globals), spv::OpSpecConstant, word, {INT32_MAX}).id();
    annotations.add(known->second, spv::DecorationSpecId, {*spec_id});
    context_.result.count_constants.push_back(binding);
  }
  return known->second;
}

Remark IndexPlanner::find_runtime_length(const Path& path, const Step& step, IndexPlan& plan) {
  const Module& module = context_.module;
  if (path.storage_class == spv::StorageClassPhysicalStorageBuffer) return Remark::UnsizedDeviceAddress;
  if (plan.memory != MemoryClass::Storage) return Remark::UnsizedArray;
  if (const Remark obstacle = buffers_.why_no_length(path); obstacle != Remark::None) return obstacle;

  const Step* member = step.previous;
  if (!member || !member->container.is_block() ||
      module.constant_value(member->index) != *member->container.length() - 1) {
    return Remark::UnsizedArray;
  }
  if (member->previous && path.non_uniform && context_.options.array_length_ignores_non_uniform &&
      (member->previous->previous || !can_use_subgroup_broadcast(module))) {
    return Remark::UnreliableLength;
  }
  plan.length = {Source::RuntimeArray, buffers_.length_width()};
  return Remark::None;
}

bool IndexPlanner::is_provably_in_bounds(const Length& length, Id index, ValueNumbering::Number runtime_length,
                                         BlockNumber block) {
  const std::optional<uint64_t> constant = context_.module.constant_value(index);
  if (!constant && !context_.module.type_of(index).is_int()) throw BadModule("an index is not an integer");
  switch (length.source) {
    case Source::Literal: return constant ? *constant < length.value : ranges().is_below(index, length.value, block);
    case Source::SpecConstant:
      if (constant == uint64_t{0} || ranges().is_below_value(index, length.value, true, block)) return true;
      // The index is looked at even if the length is unknown, so that its constants are noted too.
      return ranges().is_below(index, std::min<Word>(specialized_.value_of(length.value).value_or(0), INT32_MAX),
                               block);
    case Source::RuntimeArray: return ranges().is_below_value(index, runtime_length, false, block);
    default: return false;
  }
}

std::vector<uint32_t> IndexPlanner::specialization_ids() const {
  return context_.options.specialization || has_checks_ ? specialized_.asked_ids() : std::vector<uint32_t>{};
}

void IndexPlanner::finish_plan(IndexPlan& plan, Id index, bool proven) {
  const Module& module = context_.module;
  AccessStatus& status = plan.status;
  const bool reports = context_.reporter.enabled() && plan.policy != Policy::Off;
  bool checks = true;
  if (proven) {
    const bool is_constant = plan.length.source != Source::RuntimeArray && module.constant_value(index);
    status.level = is_constant ? Level::Constant : Level::Proven;
    checks = plan.verifies_proof = reports && context_.options.verify_proofs && !is_constant;
    status.needs_rewrite = plan.policy != Policy::Off && needs_widening(module, index);
    plan.policy = Policy::Driver;
  } else if (plan.policy == Policy::Off) {
    status = AccessStatus::unprotected(Remark::BoundsOff);
    checks = false;
  } else if (plan.policy == Policy::Driver) {
    status.level = Level::LeftToDriver;
    checks = reports;
  } else {
    status.level = Level::Guarded;
    const DeviceGuards& device = context_.options.device_guards;
    status.has_zero_policy = plan.policy == Policy::Zero && !plan.device.is_possible;
    status.may_be_empty = plan.length.source == Source::RuntimeArray;
    status.needs_branch = (status.may_be_empty && !device.storage && !device.harmless_overreads) ||
                          (status.has_zero_policy && plan.memory == MemoryClass::Descriptor);
    status.device_can_stop = plan.device.is_possible;
    has_checks_ |= !plan.device.is_possible;
  }
  if (checks) {
    status.needs_rewrite = true;
    plan.index_number = ranges().values().number(index);
  } else {
    plan.length = {};
  }
}

}  // namespace spvguard::bounds
