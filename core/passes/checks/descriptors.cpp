// Lets an access run only if its descriptor is in the set, was written, and names something that still exists. An
// access to a buffer must also end inside the bound range.
//
//     x = buffers[i].a;    becomes    found = find_descriptor(set, binding, i);
//                                     x = found has no fault && a fits in found.range ? buffers[i].a : 0;
//
// Sampling with derivatives needs the whole quad. So there an invocation with a bad index samples descriptor 0 and
// drops the result. It leaves the quad only if that descriptor is bad too.
#include "core/passes/checks/descriptors.h"

#include <algorithm>

#include "core/passes/bounds/images.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/bound_descriptors.h"
#include "core/passes/checks/descriptor_lookup.h"
#include "core/passes/checks/ranges.h"

namespace spvguard {
namespace checks {
namespace {

Id has_bits(Builder& b, Id found, Word bits) {
  return b.compare(spv::OpINotEqual, b.binary(spv::OpBitwiseAnd, b.extract(found, kFaults), b.u32(bits)), b.u32(0));
}

class DescriptorChecker {
 public:
  explicit DescriptorChecker(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    const bool has_state = context_.options.bound_state && context_.options.state_block;
    if (has_state) uses_.lower_copies();
    for (const Function& function : module_.functions()) {
      std::vector<DescriptorUse> uses = uses_.find(function);
      context_.result.uses_descriptors |= !uses.empty();
      if (!uses.empty() && has_state) check_function(function, uses);
    }
  }

 private:
  // One descriptor of an access, with the code that is built for it.
  struct Checked {
    const DescriptorOrigin& origin;
    BoundDescriptorIds ids;
    Id is_unusable = 0;  // Zero if descriptors are not checked.
    Id index = 0;        // For the access's new chain.
  };

  // What has been reported of one lookup and one kind of operation, in a block that may dominate later uses.
  struct Reported {
    BlockNumber block;
    uint64_t range_end;
  };

  void check_function(const Function& function, std::vector<DescriptorUse>& uses) {
    for (DescriptorUse& use : uses) {
      const auto is_known = [&](const DescriptorOrigin& one) { return one.is_parameter() || bound_.binding_of(one); };
      if (!std::ranges::all_of(use.origins, is_known)) use.origins.clear();
    }
    bound_.enter(function, uses);
    reported_.clear();
    const Instruction* previous = nullptr;
    for (const DescriptorUse& use : uses) {
      // An instruction with several descriptors, such as a product of cooperative vectors, has only its first checked.
      const bool is_further = std::exchange(previous, use.instruction) == use.instruction;
      if (use.instruction->is(spv::OpFunctionCall)) {
        if (checks_descriptors_) bound_.pass_to_callee(use);
        if (checks_descriptors_ && use.origins.empty()) context_.remarks.add(Remark::UncheckedDescriptor);
      } else if (use.origins.empty() ? !is_further && !lacks_a_descriptor(use) : is_further || !check(use)) {
        context_.remarks.add(Remark::UncheckedDescriptor);
      }
    }
  }

  // An inline block, or a buffer that is mapped by address, has no descriptor to check.
  bool lacks_a_descriptor(const DescriptorUse& use) {
    const Id pointer = use.instruction->operand(use.operand);
    if (!module_.type_of(pointer).is_pointer()) return false;
    const Path& path = paths_.of(pointer);
    const Site site = bounds::site_in(module_, path, nullptr);
    return std::ranges::any_of(context_.options.rangeless_buffers, [&](const RangelessBuffer& buffer) {
      return buffer.set == site.set && buffer.binding == site.binding;
    });
  }

  bool can_skip(const Instruction& access) {
    if (access.is(spv::OpStore) || !access.type()) return true;
    const Type result = module_.type(access.type());
    return zeros_.has_zero(result) || result.is(spv::OpTypeCooperativeMatrixNV, newer::OpTypeCooperativeMatrixKHR);
  }

  // Returns false if some protection is missing.
  bool check(const DescriptorUse& use) {
    Instruction& access = *use.instruction;
    bool is_unchecked = false;
    const Binding* binding = bound_.binding_of(use.origins[0]);
    const std::optional<RangePlan> plan =
        binding && !binding->heap ? ranges_.plan(use, *binding, is_unchecked) : std::nullopt;
    if (!checks_descriptors_ && !plan) return !is_unchecked;
    ++context_.result.summary.descriptors;

    Builder b{module_, before(access)};
    std::vector<Checked> descriptors;
    descriptors.reserve(use.origins.size());
    for (const DescriptorOrigin& origin : use.origins) descriptors.push_back(look_up(b, origin, use.block));
    const BoundDescriptorIds& first = descriptors[0].ids;
    std::optional<RangeCheck> range;
    if (plan) range = ranges_.build(b, *plan, range_of(b, first.found));
    if (context_.reporter.enabled()) {
      // The first comes last, so that the findings of the bounds pass name it.
      for (size_t position = descriptors.size(); position-- > 0;)
        report(b, use, descriptors[position], position, position == 0 ? plan : std::nullopt, range);
    }
    if (!can_skip(access)) return false;
    guard(b, use, descriptors, range ? range->must_stop : 0);
    return !is_unchecked;
  }

  // A descriptor that was never written has no range to overrun. Nor has one in a helper invocation on lavapipe 22,
  // which loads only zeros through an address.
  static Id range_of(Builder& b, Id found) {
    const Id is_unwritten = b.compare(spv::OpIEqual, b.extract(found, kTicket), b.u32(kNoTicket));
    return b.select(is_unwritten, b.u32(INT32_MAX), b.extract(found, kRange));
  }

  Checked look_up(Builder& b, const DescriptorOrigin& origin, BlockNumber block) {
    Checked checked{origin, bound_.of(b, origin, block), 0, origin.element ? origin.element->index : 0};
    if (!checks_descriptors_) return checked;
    // A constant index stays one, since the device may not allow any other.
    const bool clamps = context_.options.bounds[MemoryClass::Descriptor] == Policy::Clamp && origin.element;
    const bool is_constant = !origin.element || module_.definition(checked.index).kind() == Kind::Constant;
    const std::optional<uint64_t> constant = module_.constant_value(checked.index);
    const bool bounds_pass_clamps = constant && *constant >= origin.element->container.length().value_or(UINT64_MAX);
    const bool moves_index = clamps && (!is_constant || bounds_pass_clamps);
    checked.is_unusable = has_bits(b, checked.ids.found, (moves_index ? 0 : kPastCount) | kUnwritten | kDestroyed);
    if (moves_index && !is_constant) {
      const Id last = b.binary(spv::OpISub, b.extract(checked.ids.found, kRealCount), b.u32(1));
      checked.index = like_index(origin, b.glsl(GLSLstd450UMin, b.uint_type(), {checked.ids.element, last}));
    }
    return checked;
  }

  Id like_index(const DescriptorOrigin& origin, Id index) {
    if (paths_.of(origin.pointer).non_uniform) module_.annotations().add(index, spv::DecorationNonUniform);
    return index;
  }

  // The index gets an id of its own, so that the bounds pass skips only this use of it.
  void mark_as_bounded(Builder& b, const Checked& descriptor, Id& index) {
    if (!descriptor.is_unusable || !index || module_.definition(index).kind() == Kind::Constant) return;
    const Type array = descriptor.origin.element->container;
    if (array.is(spv::OpTypeArray) && !array.length()) return;  // Only the pipeline knows that length.
    index = like_index(descriptor.origin, b.unary(spv::OpCopyObject, bounds::widen(b, index)));
    context_.descriptors.bounded_indices.insert(index);
  }

  void guard(Builder& b, const DescriptorUse& use, std::span<const Checked> descriptors, Id is_past_range) {
    Instruction& access = *use.instruction;
    const bool needs_quad = access.kind() == Kind::Image && !bounds::may_branch_around(access) && access.type();
    Id skips = is_past_range, drops_result = 0;
    Words indices;
    for (const Checked& each : descriptors) {
      indices.push_back(each.index);
      if (!needs_quad || !each.is_unusable || !each.index || module_.definition(each.index).kind() == Kind::Constant) {
        skips = b.logical_or(skips, each.is_unusable);
        continue;
      }
      drops_result = b.logical_or(drops_result, each.is_unusable);
      indices.back() = like_index(each.origin, b.select(each.is_unusable, b.splat(each.index, 0), each.index));
      const auto first_is_bad = [&] {
        return has_bits(b, bound_.look_up(b, each.origin, b.u32(0)), kPastCount | kUnwritten | kDestroyed);
      };
      skips = b.logical_or(skips, b.emit_if(each.is_unusable, first_is_bad, [&] { return b.boolean(false); }));
    }
    if (!skips) return;

    const auto guard_unless = [&](Id condition) {
      bounds::Guard made(context_, b, access, Operation::Read);
      if (condition) made.require(b.unary(spv::OpLogicalNot, condition));
      return made;
    };
    // The descriptor is chosen again under the branch, so that a bad index is never used.
    const Id value = guard_unless(skips).branch(access.type(), [&] {
      for (size_t position = 0; position < indices.size(); ++position)
        mark_as_bounded(b, descriptors[position], indices[position]);
      const Id operand = uses_.rebuild(b, access.operand(use.operand), use.origins, indices);
      if (context_.options.check_ranges && descriptors[0].origin.element &&
          descriptors[0].origin.pointer == access.operand(use.operand))
        context_.descriptors.bound_ranges[operand] = b.extract(descriptors[0].ids.found, kRange);
      return b.copy_with(access, use.operand, operand);
    });
    bounds::replace_access(b, access, drops_result ? guard_unless(drops_result).select(value) : value);
  }

  // The bounds pass numbers an image access's coordinates first, and then the indices of its descriptors.
  uint32_t ordinal_of_index(const DescriptorUse& use, size_t position) {
    const Instruction* access = use.instruction;
    if (access->kind() == Kind::Atomic) access = &module_.definition(access->operand(0));
    while (access->is(spv::OpCopyObject)) access = &module_.definition(access->operand(0));
    const std::optional<bounds::TexelOperands> texel = bounds::texel_operands(*access);
    uint32_t ordinal = position == 0 ? 0 : bounds::checkable_indices(module_, use.origins[0].element);
    if (texel) {
      const Type image = module_.type_of(access->operand(0));
      ordinal +=
          bounds::plan_texel(context_, image.is_pointer() ? image.pointee() : image, *access, *texel).index_count;
    }
    return ordinal;
  }

  void report(Builder& b, const DescriptorUse& use, const Checked& descriptor, size_t position,
              const std::optional<RangePlan>& plan, const std::optional<RangeCheck>& range) {
    const auto& [found, key, element] = descriptor.ids;
    const DescriptorOrigin& origin = descriptor.origin;
    context_.state.set_resource(b, key, element, b.extract(found, kTicket));

    // A use that an earlier one dominates would only repeat its finding.
    const Operation operation = bounds::operation_of(module_, *use.instruction);
    const auto [earlier, is_new] = reported_.try_emplace({found, operation});
    const bool is_repeat = !is_new && bound_.dominates(earlier->second.block, use.block);
    if (!is_repeat) earlier->second = {use.block, 0};
    const bool counts_range = plan && range && plan->constant_end.value_or(UINT64_MAX) > earlier->second.range_end;
    if (counts_range && plan->constant_end && earlier->second.block == use.block)
      earlier->second.range_end = *plan->constant_end;
    const bool counts_faults = checks_descriptors_ && !is_repeat;
    if (!counts_faults && !counts_range) return;

    const Id has_fault =
        has_bits(b, found, checks_descriptors_ ? kPastCount | kUnwritten | kDestroyed | kUnbound : kPastCount);
    const Id overruns = counts_range ? b.logical_and(range->overruns, b.unary(spv::OpLogicalNot, has_fault)) : 0;
    b.emit_if(b.logical_or(counts_faults ? has_fault : 0, overruns), [&] {
      const Path whole{origin.root};
      const Path& path = origin.pointer ? paths_.of(origin.pointer) : whole;
      std::vector<Site> sites;
      Id choice = b.u32(0);
      Id index = origin.element ? bounds::widen(b, origin.element->index) : element,
         length = b.extract(found, kRealCount);
      // Of those whose condition holds, the last one is reported.
      const auto add = [&](Site site, FindingKind kind, MemoryClass memory, Id condition) {
        if (!sites.empty()) choice = b.select(condition, b.u32(static_cast<Word>(sites.size())), choice);
        site.kind = kind;
        site.memory = memory;
        site.operation = operation;
        site.offset = use.instruction->offset();
        site.signed_index = kind == FindingKind::Bounds && b.type_of(index).is_signed();
        site.emitted_ordinal = static_cast<uint32_t>(position);
        site.ordinal = kind == FindingKind::Bounds ? ordinal_of_index(use, position) : site.emitted_ordinal;
        sites.push_back(std::move(site));
      };
      if (counts_faults) {
        const Site site = bounds::site_in(module_, path, origin.element);
        add(site, FindingKind::DestroyedResource, MemoryClass::Descriptor, 0);
        add(site, FindingKind::UnwrittenDescriptor, MemoryClass::Descriptor, has_bits(b, found, kUnwritten));
        if (origin.element || origin.is_parameter())
          add(site, FindingKind::Bounds, MemoryClass::Descriptor, has_bits(b, found, kPastCount));
        add(site, FindingKind::UnboundSet, MemoryClass::Descriptor, has_bits(b, found, kUnbound));
      }
      if (counts_range) {
        add(bounds::site_at_end(module_, path), FindingKind::BoundRange, plan->memory, overruns);
        index = b.select(overruns, b.convert(b.type_of(index), range->offset), index);
        length = b.select(overruns, range->range, length);
      }
      context_.reporter.count_one_of(b, std::move(sites), choice, index, length);
    });
  }

  PassContext& context_;
  Module& module_;
  const bool checks_descriptors_ =
      context_.options.check_descriptors && context_.options.bounds[MemoryClass::Descriptor] != Policy::Off;
  PointerPaths paths_{module_};
  DescriptorUses uses_{module_, paths_};
  BoundDescriptors bound_{context_};
  RangeChecker ranges_{context_, paths_};
  bounds::ZeroableTypes zeros_{context_.addresses.catch_null};
  std::map<std::pair<Id, Operation>, Reported> reported_;
};

}  // namespace
}  // namespace checks

void check_descriptors(PassContext& context) {
  const Options& options = context.options;
  const auto is_on = [&](MemoryClass memory) { return options.bounds[memory] != Policy::Off; };
  const bool checks_ranges = options.check_ranges && (is_on(MemoryClass::Storage) || is_on(MemoryClass::Uniform));
  if (!checks_ranges && !(options.check_descriptors && is_on(MemoryClass::Descriptor))) return;
  checks::DescriptorChecker(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
