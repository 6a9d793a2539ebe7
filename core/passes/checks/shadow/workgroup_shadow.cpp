// Works out how much workgroup memory is free, declares the array, and zeroes it.
#include "core/passes/checks/shadow/workgroup_shadow.h"

#include <algorithm>

#include "core/analysis/barrier_intervals.h"
#include "core/analysis/workgroup_size.h"
#include "core/passes/built_ins.h"

namespace spvguard::checks {
namespace {

// The least that VK_EXT_mesh_shader allows for workgroup memory and the payload together.
constexpr uint32_t kMeshBytes = 28672;
// What NVIDIA's driver keeps for cooperative matrices whose scope is the workgroup.
constexpr uint32_t kCooperativeBytes = 8192;
constexpr uint32_t kMostInvocations = 2048, kLargestAlignment = 32;

}  // namespace

std::optional<std::array<uint32_t, 3>> workgroup_shape(const Module& module, SpecializedValues& constants,
                                                       const EntryPoint& entry_point) {
  const std::vector<WorkgroupSize> sizes = possible_workgroup_sizes(module, entry_point);
  if (sizes.size() != 1) return std::nullopt;
  std::array<uint32_t, 3> shape{};
  for (Word axis = 0; axis < 3; ++axis) {
    const uint64_t fixed = sizes[0].fixed(axis).value_or(0);
    shape[axis] = fixed ? static_cast<uint32_t>(fixed) : constants.value_of(sizes[0].id(axis)).value_or(0);
  }
  const bool is_known = std::ranges::all_of(shape, [](uint32_t size) { return size - 1 < kMostInvocations; });
  return is_known && uint64_t{shape[0]} * shape[1] * shape[2] <= kMostInvocations ? std::optional(shape) : std::nullopt;
}

std::optional<uint32_t> WorkgroupShadow::invocations_of(const EntryPoint& entry_point) {
  const auto shape = workgroup_shape(module_, constants_, entry_point);
  return shape ? std::optional((*shape)[0] * (*shape)[1] * (*shape)[2]) : std::nullopt;
}

const std::unordered_set<Id>& WorkgroupShadow::functions() {
  if (!functions_) functions_ = functions_of_workgroups(module_);
  return *functions_;
}

const WorkgroupShadow::Room& WorkgroupShadow::room() {
  if (room_) return *room_;
  Room& found = room_.emplace(Room{.is_known = true});
  uint64_t limit = context_.options.sanitizer.workgroup_bytes, used = 0, beside = 0;
  for (const EntryFunction& entry : entry_functions(module_)) {
    const std::optional<uint32_t> count = invocations_of(entry.entry_points.front());
    for (const EntryPoint& entry_point : entry.entry_points) {
      if (!has_workgroups(entry_point)) continue;
      found.is_known &= count.has_value();
      found.invocations = std::max(found.invocations, count.value_or(0));
      if (entry_point.stage() != Stage::Compute) limit = std::min<uint64_t>(limit, kMeshBytes);
    }
  }
  for (const Instruction& variable : module_.section(Section::Globals)) {
    if (variable.is(newer::OpTypeCooperativeMatrixKHR) &&
        module_.constant_value(variable.operand(1)) != spv::ScopeSubgroup)
      limit = std::min<uint64_t>(
          limit, std::max(context_.options.sanitizer.workgroup_bytes, kCooperativeBytes) - kCooperativeBytes);
    if (!variable.is_global_variable()) continue;
    const Word storage = variable.operand(0);
    if (storage != spv::StorageClassWorkgroup && storage != spv::StorageClassTaskPayloadWorkgroupEXT) continue;
    const std::optional<Type> type =
        variable.is(spv::OpVariable) ? std::optional(module_.type(variable.type()).pointee()) : std::nullopt;
    const std::optional<uint64_t> bytes = type ? sizes_.bytes(*type) : std::nullopt;
    found.is_known &= bytes.has_value();
    const uint64_t padded = (bytes.value_or(0) + kLargestAlignment - 1) / kLargestAlignment * kLargestAlignment;
    const bool is_block = storage == spv::StorageClassWorkgroup && (!type || type->is_block());
    found.blocks += is_block;
    if (is_block) used = std::max(used, padded);
    if (!is_block) beside += padded;
  }
  if (!found.is_known) found.invocations = 0;
  if (!found.is_known || used + beside >= limit) return found;
  found.own_bytes = static_cast<uint32_t>(used);
  found.words = static_cast<uint32_t>((limit - used - beside) / kLargestAlignment * kLargestAlignment / sizeof(Word));
  return found;
}

// If any workgroup variable is a block, all must be, and they all alias.
void WorkgroupShadow::declare() {
  Declarations declare(module_);
  Annotations& annotations = module_.annotations();
  array_type_ = declare.new_type(spv::OpTypeArray, {declare.uint_type(), declare.u32(1)});
  const Type whole = declare.new_type(spv::OpTypeStruct, {array_type_});
  variable_ = declare.global_variable(spv::StorageClassWorkgroup, whole);
  annotations.set_name(variable_, "spvguard_shadow");
  if (room().blocks == 0) return;
  annotations.add(array_type_, spv::DecorationArrayStride, {sizeof(Word)});
  annotations.add(whole, spv::DecorationBlock);
  annotations.add_to_member(whole, 0, spv::DecorationOffset, {room().own_bytes});
  for (const Instruction& variable : module_.section(Section::Globals)) {
    if (variable.is(spv::OpVariable) && variable.operand(0) == spv::StorageClassWorkgroup)
      annotations.add(variable.id(), spv::DecorationAliased);
  }
}

Id WorkgroupShadow::atomic(Builder& b, Op op, Id word, Operands more) {
  if (!variable_) declare();
  const Id pointer = b.access_chain(variable_, {b.u32(0), word});
  return b.emit(op, op == spv::OpAtomicStore ? 0 : b.uint_type().id(), {pointer, b.u32(spv::ScopeWorkgroup), b.u32(0)},
                more);
}

Id WorkgroupShadow::built_in(Builder& b, Word which) {
  Id& variable = built_ins_[which];
  if (!variable) variable = context_.state.add_variable(1);
  return b.load(variable);
}

void WorkgroupShadow::clear(Builder& b, Id invocation, uint32_t invocations) {
  constexpr uint32_t kMostUnrolled = 4;
  const auto zero = [&](Id word) { store(b, word, b.u32(0)); };
  if (taken_ > kMostUnrolled * invocations) {
    b.loop(invocation, b.u32(taken_), b.u32(invocations), zero);
  } else {
    for (uint32_t first = 0; first < taken_; first += invocations)
      zero(b.glsl(GLSLstd450UMin, b.uint_type(), {b.binary(spv::OpIAdd, invocation, b.u32(first)), b.u32(taken_ - 1)}));
  }
  const Word semantics = Word{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsWorkgroupMemoryMask;
  b.emit_void(spv::OpControlBarrier, {b.u32(spv::ScopeWorkgroup), b.u32(spv::ScopeWorkgroup), b.u32(semantics)});
}

void WorkgroupShadow::finish() {
  if (!variable_) return;
  Instruction& array = module_.definition(array_type_);
  array.set_operand(1, module_.insert(array, spv::OpConstant, array.operand(0), {taken_}).id());

  std::map<Word, BuiltInInput> inputs;
  for (const EntryFunction& entry : entry_functions(module_)) {
    if (!is_available_in(entry.function.id())) continue;
    const uint32_t invocations = invocations_of(entry.entry_points.front()).value_or(1);
    Builder b{module_, start_of(entry.function)};
    const auto read = [&](Word which) {
      if (which == spv::BuiltInWorkgroupSize) return b.u32(invocations);
      BuiltInInput& input = inputs.try_emplace(which, module_, which).first->second;
      return b.bitcast(b.uint_type(), b.load(input.pointer(b, entry, b.uint_type())));
    };
    for (const auto& [which, variable] : built_ins_) b.store(variable, read(which));
    clear(b, read(spv::BuiltInLocalInvocationIndex), invocations);
    for (const EntryPoint& entry_point : entry.entry_points) module_.add_to_interface(entry_point, variable_);
  }
}

}  // namespace spvguard::checks
