// Adds up the offsets and strides along an access's path. An index past its array's declared length is left to the
// bounds pass, so that one fault gives one finding.
#include "core/passes/checks/ranges.h"

#include "core/ir/memory_operands.h"
#include "core/passes/bounds/guard.h"

namespace spvguard::checks {

// What the step adds to the offset, if that is known before the shader runs.
std::optional<uint64_t> RangeChecker::constant_bytes(const Step& step) const {
  const std::optional<uint64_t> index = module_.constant_value(step.index);
  if (step.container.is_struct())
    return module_.annotations()
        .member_value(step.container, static_cast<Word>(*index), spv::DecorationOffset)
        .value_or(0);
  if (!index || *index >= std::min<uint64_t>(step.container.length().value_or(0), INT32_MAX)) return std::nullopt;
  return *index * extents_.stride_of(step);
}

std::optional<RangePlan> RangeChecker::plan(const DescriptorUse& use, const BoundBinding& binding, bool& is_unchecked) {
  const Instruction& access = *use.instruction;
  const Id pointer = access.operand(use.operand);
  const bool is_plain = access.is(spv::OpLoad, spv::OpStore) || access.kind() == Kind::Atomic;
  // A raw chain, like a runtime array, is compared with the length that the device gives.
  if (!context_.options.check_ranges || !is_plain || use.origins[0].pointer != pointer) return std::nullopt;

  const Path& path = paths_.of(pointer);
  const Type block = module_.type(path.root->type()).pointee().innermost();
  const MemoryClass memory =
      block.is_storage_buffer_in(path.storage_class) ? MemoryClass::Storage : MemoryClass::Uniform;
  const Policy policy = context_.options.bounds[memory];
  const LeftToDriver& robust = context_.options.left_to_driver;
  const bool stops =
      policy != Policy::Driver && !(memory == MemoryClass::Storage ? robust.storage_ends : robust.uniform_tails);
  if (policy == Policy::Off || (!stops && !context_.reporter.enabled())) return std::nullopt;

  const Type type = accessed_type(module_, access);
  const std::optional<Extent> extent = extents_.of(path, type);
  RangePlan plan{&path,
                 use.origins[0].element,
                 extent.value_or(Extent{}),
                 memory,
                 stops,
                 access.is(spv::OpLoad) && type.is_vector(),
                 false};
  uint64_t end = plan.extent.bytes;
  bool is_constant = true, has_layout = extent.has_value();
  for (const Step* step = path.last; step != plan.element; step = step->previous) {
    const std::optional<uint64_t> bytes = constant_bytes(*step);
    end += bytes.value_or(0);
    is_constant &= bytes.has_value();
    has_layout &= (step->container.is_struct() || extents_.stride_of(*step) != 0) && end <= INT32_MAX;
    plan.has_runtime_array |= step->container.is(spv::OpTypeRuntimeArray) && memory == MemoryClass::Storage;
  }
  if (plan.has_runtime_array && !binding.dynamic) return std::nullopt;
  if (is_constant) plan.constant_end = end;
  is_unchecked |= !has_layout;
  return has_layout ? std::optional(plan) : std::nullopt;
}

RangeCheck RangeChecker::build(Builder& b, const RangePlan& plan, Id bound) {
  const Type word = b.uint_type();
  uint64_t constant = 0;
  Id varying = 0, applies = 0;
  for (const Step* step = plan.path->last; step != plan.element; step = step->previous) {
    if (const std::optional<uint64_t> bytes = constant_bytes(*step)) {
      constant += *bytes;
      continue;
    }
    // No index counts for more than 2 GiB, so that the sum seldom wraps. If it does, a check is missed.
    const Word stride = extents_.stride_of(*step), most = INT32_MAX / stride;
    const Id index = bounds::widen(b, step->index);
    const Type type = b.uint_type(b.type_of(index).width());
    Id last = b.constant(type, std::min<uint64_t>(step->container.length().value_or(UINT32_MAX) - 1, most));
    if (step->container.is(spv::OpTypeArray) && !step->container.length())
      last =
          b.emit(spv::OpISub, type, {b.convert(type, step->container.declaration().operand(1)), b.constant(type, 1)});
    if (!step->container.is(spv::OpTypeRuntimeArray) && context_.options.bounds[plan.memory] != Policy::Clamp)
      applies = b.logical_and(applies, b.compare(spv::OpULessThanEqual, index, last));
    const Id bytes = b.binary(spv::OpIMul, b.convert(word, b.glsl(GLSLstd450UMin, type, {index, last})), b.u32(stride));
    varying = varying ? b.binary(spv::OpIAdd, varying, bytes) : bytes;
  }
  const auto offset_plus = [&](uint64_t more) {
    const Id fixed = b.u32(static_cast<Word>(constant + more));
    return varying ? b.binary(spv::OpIAdd, varying, fixed) : fixed;
  };

  // The longest range stands for any range, and for one that is not known.
  const Id range = b.binary(spv::OpBitwiseAnd, bound, b.u32(~kShortenedRange));
  const Id is_known = plan.has_runtime_array ? b.compare(spv::OpINotEqual, range, bound)
                      : varying              ? b.compare(spv::OpINotEqual, range, b.u32(INT32_MAX))
                                             : 0;
  applies = b.logical_and(applies, is_known);
  const auto passes_end = [&](uint64_t bytes) {
    return b.logical_and(applies, b.compare(spv::OpUGreaterThan, offset_plus(bytes), range));
  };
  const Id overruns = passes_end(plan.extent.bytes);
  const Id must_stop = !plan.stops ? 0 : plan.keeps_partial_vector ? passes_end(plan.extent.alignment) : overruns;
  return {offset_plus(0), range, overruns, must_stop};
}

}  // namespace spvguard::checks
