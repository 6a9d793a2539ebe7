// Matches buffer variables with what the options say about their bindings.
#include "core/passes/bounds/buffer_lengths.h"

#include <algorithm>

#include "core/analysis/call_graph.h"

namespace spvguard::bounds {
namespace {

// Vulkan tells the kinds of storage buffer apart by NonWritable, but does not say whether one on the members counts. So
// a block that has it there may be of either kind.
bool may_be_mapped_by(const Module& module, const Instruction& variable, const RangelessBuffer& buffer) {
  const Annotations& annotations = module.annotations();
  const Word storage_class = variable.operand(0);
  const bool is_typed = variable.is(spv::OpVariable);
  if (!is_typed && variable.operand_count() < 2) return true;
  const Type block = (is_typed ? module.type(variable.type()).pointee() : module.type(variable.operand(1))).innermost();
  if (!block.is_storage_buffer_in(storage_class)) return buffer.uniform;
  if (annotations.has(variable.id(), spv::DecorationNonWritable)) return buffer.read_only_storage;
  bool has_read_only_member = false;
  for (Word member = 0; block.is_struct() && member < block.length(); ++member) {
    module.budget().spend(Budget::kLookUp);
    has_read_only_member |= annotations.member_has(block, member, spv::DecorationNonWritable);
  }
  return buffer.writable_storage || (has_read_only_member && buffer.read_only_storage);
}

// Whether a pointer of this type may point into the variable.
bool may_point_into(const Module& module, Type pointer, const Instruction& variable) {
  if (!variable.is(spv::OpVariable, newer::OpUntypedVariableKHR) || variable.operand(0) != pointer.storage_class()) {
    return false;
  }
  if (!pointer.is(spv::OpTypePointer) || !variable.is(spv::OpVariable)) return true;
  const Type block = pointer.pointee().innermost();
  return !block.is_block() || block.id() == module.type(variable.type()).pointee().innermost().id();
}

// The path's root. For an untyped path, it is the base of the chain that gave the pointer its type.
const Instruction& start_of(const Module& module, const Path& path) {
  return path.is_untyped() ? module.definition(path.root->operand(1)) : *path.root;
}

}  // namespace

BufferLengths::BufferLengths(PassContext& context) : context_(context), module_(context.module) {
  const auto is_wide = [&](const EntryPoint& entry_point) {
    return module_.execution_mode(entry_point, newer::ExecutionModeShader64BitIndexingEXT) != nullptr;
  };
  if (context.options.indexing_64_bit || !module_.has_capability(newer::CapabilityShader64BitIndexingEXT)) return;
  const CallGraph graph(module_);
  for (const EntryPoint& entry_point : module_.entry_points()) {
    const Words reached = graph.reached_from(entry_point.function());
    (is_wide(entry_point) ? wide_functions_ : narrow_functions_).insert(reached.begin(), reached.end());
  }
}

void BufferLengths::enter(const Function& function) {
  wide_ = context_.options.indexing_64_bit || wide_functions_.contains(function.id());
  also_narrow_ = narrow_functions_.contains(function.id());
}

const RangelessBuffer* BufferLengths::find(const Instruction& variable) {
  const auto [found, is_new] = found_.try_emplace(variable.id(), nullptr);
  if (!is_new) return found->second;
  const Annotations& annotations = module_.annotations();
  const std::optional<Word> binding = annotations.value(variable.id(), spv::DecorationBinding);
  if (!binding) return nullptr;
  const Word set = annotations.value(variable.id(), spv::DecorationDescriptorSet).value_or(0);
  module_.budget().spend(context_.options.rangeless_buffers.size());
  for (const RangelessBuffer& buffer : context_.options.rangeless_buffers) {
    if (buffer.set == set && buffer.binding == *binding && may_be_mapped_by(module_, variable, buffer)) {
      return found->second = &buffer;
    }
  }
  context_.result.assumed_ranges.push_back({set, *binding});
  return nullptr;
}

const RangelessBuffer* BufferLengths::rangeless(const Path& path) {
  if (const Instruction* variable = path.variable(module_)) return find(*variable);
  const Instruction& start = start_of(module_, path);
  if (start.is(newer::OpBufferPointerEXT)) return nullptr;
  if (const auto known = found_.find(start.type()); known != found_.end()) return known->second;
  const RangelessBuffer* any = nullptr;
  for (const Instruction& global : module_.section(Section::Globals)) {
    module_.budget().spend(1);
    if (!any && may_point_into(module_, module_.type(start.type()), global)) any = find(global);
  }
  return found_[start.type()] = any;
}

// OpArrayLength takes a pointer to a storage buffer's block, and not a variable pointer.
Remark BufferLengths::why_no_length(const Path& path) {
  const Instruction& start = start_of(module_, path);
  const bool is_fixed =
      !offsets_its_base(module_, *path.root) &&
      (start.is(spv::OpVariable, newer::OpUntypedVariableKHR, newer::OpBufferPointerEXT) ||
       (start.is(spv::OpFunctionParameter) && !module_.has_capability(spv::CapabilityVariablePointersStorageBuffer)));
  if (!is_fixed) return Remark::VariablePointer;
  if (rangeless(path)) return Remark::NoDescriptorRange;
  // Only an entry point with 64-bit indexing may ask for a 64-bit length.
  if (wide_ &&
      (also_narrow_ || !(module_.has_capability(spv::CapabilityInt64) || context_.use_feature(Feature::Int64)))) {
    return Remark::WideLength;
  }
  return Remark::None;
}

bool can_use_subgroup_broadcast(const Module& module) {
  return module.version() >= spirv_version(1, 3) &&
         std::ranges::all_of(module.entry_points(), [](const EntryPoint& entry) {
           const Stage stage = entry.stage();
           return stage == Stage::Compute || stage == Stage::Fragment || stage == Stage::Task || stage == Stage::Mesh;
         });
}

Id emit_array_length(Builder& b, Id block_pointer, Type block_type, uint32_t width) {
  if (width == 64) b.module().require_capability(spv::CapabilityInt64);
  const auto member = static_cast<Word>(block_type.declaration().operand_count() - 1);
  if (!b.type_of(block_pointer).is(newer::OpTypeUntypedPointerKHR)) {
    return b.emit(spv::OpArrayLength, b.uint_type(width), {block_pointer, member});
  }
  return b.emit(newer::OpUntypedArrayLengthKHR, b.uint_type(width), {block_type, block_pointer, member});
}

}  // namespace spvguard::bounds
