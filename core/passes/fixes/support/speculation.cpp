// Copies a value's instructions, and follows its loads of variables back to the stores, as unoptimized code needs.
#include "core/passes/fixes/support/speculation.h"

#include <algorithm>

#include "core/ir/operands.h"
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

constexpr int kDeepestValue = 64;

bool is_own_variable(const Path& path) {
  return path.storage_class == spv::StorageClassFunction || path.storage_class == spv::StorageClassPrivate;
}

}  // namespace

void Speculation::enter(const Function& function) {
  function_ = &function;
  flow_.analyze(function);
  blocks_.clear();
  built_.clear();
  for (const Block& block : flow_.blocks()) {
    for (const Instruction& instruction : block.instructions()) blocks_[instruction.id()] = flow_.number_of(block);
  }
}

Id Speculation::value_at(Id target, Id value) {
  target_ = flow_.number_of(target);
  return get(value);
}

Id Speculation::get(Id value) {
  const auto block = blocks_.find(value);
  if (block == blocks_.end() || flow_.dominates(block->second, target_)) return value;
  if (const auto known = built_.find({target_, value}); known != built_.end()) return known->second;
  if (depth_ == kDeepestValue) return 0;
  ++depth_;
  const Instruction& source = module_.definition(value);
  const Id result = rebuild(source, {block->second, &source});
  --depth_;
  return built_[{target_, value}] = result;
}

Id Speculation::rebuild(const Instruction& source, Point at) {
  if (source.is(spv::OpFunctionCall)) return call_again(source, at);
  if (source.is(spv::OpLoad) && is_own_variable(paths_.of(source.operand(0)))) return read_variable(source, at);
  return is_harmless(source) ? copy_of(source) : 0;
}

Id Speculation::copy_of(const Instruction& source) {
  Words operands(source.operands().begin(), source.operands().end());
  bool has_all = true;
  for_each_id_operand(module_, source, [&](size_t position) {
    has_all = has_all && (operands[position] = get(operands[position])) != 0;
  });
  return has_all ? Builder(module_, end_of(flow_[target_].id())).copy_with(source, operands) : 0;
}

std::optional<Words> Speculation::constant_indices(Id pointer) {
  Words indices;
  for (const Step* step = paths_.of(pointer).last; step; step = step->previous) {
    const std::optional<uint64_t> index = module_.constant_value(step->index);
    if (!index || *index >= step->container.length().value_or(0)) return std::nullopt;
    indices.insert(indices.begin(), static_cast<Word>(*index));
  }
  return indices;
}

Id Speculation::read_variable(const Instruction& load, Point at) {
  const Instruction& root = *paths_.of(load.operand(0)).root;
  if (!root.is(spv::OpVariable, spv::OpFunctionParameter)) return 0;
  const std::optional<Point> write = last_write(root.id(), at);
  if (write && !write->instruction) return copy_of(load);
  const std::optional<Words> indices = constant_indices(load.operand(0));
  const Id whole = indices ? contents(root.id(), at) : 0;
  if (!whole || indices->empty()) return whole;
  return Builder(module_, end_of(flow_[target_].id())).emit(spv::OpCompositeExtract, load.type(), {whole}, *indices);
}

Id Speculation::contents(Id variable, Point at) {
  const std::optional<Point> write = last_write(variable, at);
  Builder b{module_, end_of(flow_[target_].id())};
  if (write && !write->instruction) return b.load(variable);
  const Instruction* store = write ? write->instruction : nullptr;
  const std::optional<Words> indices =
      store && store->is(spv::OpStore) ? constant_indices(store->operand(0)) : std::nullopt;
  const Id value = indices && depth_ < kDeepestValue ? get(store->operand(1)) : 0;
  if (!value || indices->empty()) return value;
  ++depth_;
  const Id earlier = contents(variable, *write);
  --depth_;
  return earlier ? b.emit(spv::OpCompositeInsert, b.type_of(earlier), {value, earlier}, *indices) : 0;
}

// Its instruction is null if nothing writes the variable after the target. Nothing if that depends on the path.
std::optional<Speculation::Point> Speculation::last_write(Id variable, Point at) {
  while (at.block != target_) {
    const Block& block = flow_[at.block];
    for (const Instruction* earlier = &at.instruction->previous(); earlier != block.label;
         earlier = &earlier->previous()) {
      if (may_write(*earlier, variable)) return Point{at.block, earlier};
    }
    if (!block.dominator || (block.loop_end && is_written_in(at.block, block.loop_end, variable))) return std::nullopt;
    if (!block.sole_predecessor && is_written_in(block.dominator + 1, at.block - 1, variable)) return std::nullopt;
    at = {block.dominator, flow_[block.dominator].terminator};
  }
  return Point{target_, nullptr};
}

bool Speculation::is_written_in(BlockNumber first, BlockNumber last, Id variable) {
  for (BlockNumber block = first; block <= last; ++block) {
    for (const Instruction& instruction : flow_[block].instructions()) {
      if (may_write(instruction, variable)) return true;
    }
  }
  return false;
}

bool Speculation::may_write(const Instruction& instruction, Id variable) {
  module_.budget().spend(1);
  if (instruction.takes_no_pointers() || module_.is_debug(instruction) ||
      instruction.is(spv::OpLoad, spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject)) {
    return false;
  }
  if (instruction.is(spv::OpFunctionCall)) {
    if (is_harmless_function(instruction.operand(0))) return false;
    if (module_.definition(variable).is_global_variable()) return true;
  }
  bool names_it = false;
  for_each_id_operand(module_, instruction, [&](size_t position) {
    const Instruction* operand = module_.try_definition(instruction.operand(position));
    names_it |= operand && operand->type() && !operand->is(spv::OpFunction) &&
                module_.type(operand->type()).is_pointer() && paths_.of(operand->id()).root->id() == variable;
  });
  return names_it;
}

// glslang passes each argument in a variable, so the new call gets new ones.
Id Speculation::call_again(const Instruction& call, Point at) {
  if (!is_harmless_function(call.operand(0))) return 0;
  Builder b{module_, end_of(flow_[target_].id())};
  Words operands{call.operand(0)};
  for (const Id argument : call.operands(1)) {
    const Type type = b.type_of(argument);
    if (!type.is_pointer()) {
      operands.push_back(get(argument));
    } else if (type.storage_class() == spv::StorageClassFunction && !paths_.of(argument).last) {
      const Id value = contents(argument, at);
      operands.push_back(value ? b.local_variable(*function_, type.pointee()) : 0);
      if (value) b.store(operands.back(), value);
    } else if (type.storage_class() != spv::StorageClassUniformConstant || paths_.of(argument).last) {
      return 0;
    } else {
      operands.push_back(argument);
    }
  }
  return std::ranges::count(operands, 0) == 0 ? b.copy_with(call, operands) : 0;
}

// An index that is out of range is left to the bounds checks. But a descriptor in an array, or a device address, may be
// valid only where the shader uses it.
bool Speculation::is_harmless(const Instruction& instruction) {
  if (instruction.is(spv::OpLoad)) {
    const Path& path = paths_.of(instruction.operand(0));
    const Type root = module_.type(path.root->type());
    if (!root.is(spv::OpTypePointer) || !path.root->is(spv::OpVariable, spv::OpFunctionParameter)) return false;
    const Word storage = path.storage_class;
    if (storage == spv::StorageClassInput || storage == spv::StorageClassPushConstant) return true;
    if (root.pointee().is_storage_buffer_in(storage)) return unchanging_.contains(path.root->id());
    return !root.pointee().is_array() &&
           (storage == spv::StorageClassUniform || storage == spv::StorageClassUniformConstant);
  }
  if (const std::optional<Word> number = module_.extended_number(instruction, InstructionSet::Glsl))
    return *number != GLSLstd450Modf && *number != GLSLstd450Frexp;
  if (instruction.is(spv::OpUDiv, spv::OpSDiv, spv::OpUMod, spv::OpSRem, spv::OpSMod)) {
    const Word width = module_.type(instruction.type()).width();
    return all_integers(module_, instruction.operand(1),
                        [&](uint64_t divisor) { return divisor - 1 < sign_bit(width); });
  }
  const Op op = instruction.op();
  return (op >= spv::OpVectorExtractDynamic && op <= spv::OpImageDrefGather) ||
         (op >= spv::OpImage && op <= spv::OpFwidthCoarse) ||
         instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpUndef);
}

// It has no loop, which might not end for arguments that it was never meant to get.
bool Speculation::is_harmless_function(Id function) {
  const auto [known, is_new] = harmless_functions_.try_emplace(function);
  if (!is_new || depth_ == kDeepestValue || !module_.function(function).entry_block()) return known->second;
  ++depth_;
  bool is_so = true;
  for (const Instruction& instruction : module_.function(function).body()) {
    if (!is_so) break;
    const Path* path = instruction.is(spv::OpLoad, spv::OpStore) ? &paths_.of(instruction.operand(0)) : nullptr;
    if (path && path->storage_class == spv::StorageClassFunction) {
      is_so = instruction.is(spv::OpLoad) || path->root->is(spv::OpVariable);
    } else if (instruction.is(spv::OpFunctionCall)) {
      is_so = is_harmless_function(instruction.operand(0));
    } else {
      is_so = module_.is_debug(instruction) || is_harmless(instruction) ||
              instruction.is(spv::OpFunctionParameter, spv::OpLabel, spv::OpVariable, spv::OpPhi, spv::OpSelectionMerge,
                             spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch, spv::OpReturn, spv::OpReturnValue,
                             spv::OpUnreachable);
    }
  }
  --depth_;
  return harmless_functions_[function] = is_so;
}

}  // namespace spvguard::fixes
