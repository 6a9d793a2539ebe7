// Decides how far an unproven index into a buffer may rely on the device's robustness.
//
// Robustness compares a byte offset with a descriptor's range. So it misses an index whose offset wraps at 32 bits, and
// it does nothing for a buffer that has no such descriptor. It also keeps the part of an element that is inside the
// range, which a comparison with OpArrayLength would throw away.
#include <algorithm>

#include "core/passes/bounds/index_planner.h"

namespace spvguard::bounds {
namespace {

bool is_device_address(const Path& path) { return path.storage_class == spv::StorageClassPhysicalStorageBuffer; }

// No column or component of a matrix is usually further from the next than this.
constexpr Word kUsualMatrixStride = 32;

uint64_t stride_of(const Module& module, Type container) {
  return std::max(module.annotations().value(container, spv::DecorationArrayStride).value_or(kUsualMatrixStride), 1U);
}

}  // namespace

// It cannot for tightly packed scalars.
bool element_has_parts(const Module& module, Type array) {
  const Type element = array.element();
  return !element.is_scalar() || 8 * stride_of(module, array) > element.width();
}

// Members need not be declared in the order of their offsets.
bool IndexPlanner::is_last_member(const Step& step) {
  const auto [last, is_new] = last_members_.try_emplace(step.container, 0);
  for (Word member = 0, greatest = 0; is_new && member < step.container.length(); ++member) {
    const Word offset =
        context_.module.annotations().member_value(step.container, member, spv::DecorationOffset).value_or(0);
    if (offset >= greatest) {
      greatest = offset;
      last->second = member;
    }
  }
  return context_.module.constant_value(step.index) == last->second;
}

// Whether the step indexes an array that is the last thing in its block.
bool IndexPlanner::ends_its_block(const Path& path, const Step& step) {
  if (!step.container.is_array()) return false;
  const Step* first = &step;
  for (; first->previous && plan_of(*first->previous).memory != MemoryClass::Descriptor; first = first->previous) {
    if (!first->previous->container.is_struct() || !is_last_member(*first->previous)) return false;
  }
  return is_device_address(path) ? !offsets_its_base(context_.module, *path.root) : first->container.is_block();
}

// As in old C, a last member `T a[1]` is a way to declare an array of any length behind a device address.
bool IndexPlanner::is_flexible_array_member(const Path& path, const Step& step, MemoryClass memory) {
  return memory == MemoryClass::Storage && step.container.length() == uint64_t{1} && ends_its_block(path, step) &&
         (is_device_address(path) || buffers_.rangeless(path));
}

// Games read past the array that ends a uniform block, and with robustness on they get the buffer's bytes.
bool IndexPlanner::is_robust_uniform_tail(const Path& path, const Step& step, const IndexPlan& plan) {
  return plan.memory == MemoryClass::Uniform && context_.options.left_to_driver.uniform_tails &&
         plan.policy != Policy::Off && ends_its_block(path, step);
}

// Where the indexed array starts. Nothing if it is inside another array.
std::optional<uint64_t> IndexPlanner::offset_in_block(const Step& step) const {
  const Module& module = context_.module;
  if (!step.container.is_array()) return std::nullopt;
  uint64_t offset = 0;
  for (const Step* outer = step.previous; outer && plan_of(*outer).memory != MemoryClass::Descriptor;
       outer = outer->previous) {
    if (!outer->container.is_struct()) return std::nullopt;
    const auto member = static_cast<Word>(module.constant_value(outer->index).value_or(0));
    offset += module.annotations().member_value(outer->container, member, spv::DecorationOffset).value_or(0);
  }
  return offset;
}

// The status of an index that nothing in the shader bounds. Behind a device address, the table of buffers may.
AccessStatus IndexPlanner::without_bound(const Path& path, Remark why) const {
  const bool has_table = is_device_address(path) && context_.addresses.stop && why != Remark::UnknownInstruction;
  return has_table ? AccessStatus{AccessStatus::Level::Guarded} : AccessStatus::unprotected(why);
}

// The pointer becomes a new root, so the table no longer ties an unbounded index to the buffer that it started in.
AccessStatus IndexPlanner::status_when_passed_on(const Path& path, Remark why) const {
  AccessStatus status = when_clamped(status_of(path), why);
  if (!is_device_address(path) || status.level != AccessStatus::Level::Guarded) return status;
  bool relies_on_table = offsets_its_base(context_.module, *path.root);
  for (const Step* step = path.last; step; step = step->previous) {
    const IndexPlan& plan = plan_of(*step);
    relies_on_table |= step->container.is_array() && step->container.length().value_or(1) == 1 &&
                       plan.length.source == Length::Source::None && plan.status.level == AccessStatus::Level::Guarded;
  }
  if (relies_on_table) status.note = Remark::PassedOnAddress;
  return status;
}

void IndexPlanner::plan_without_length(const Path& path, const Step& step, IndexPlan& plan, Remark why,
                                       BlockNumber block) {
  const bool in_buffer = plan.memory == MemoryClass::Storage || plan.memory == MemoryClass::Uniform;
  if (is_device_address(path) || (plan.policy != Policy::Driver && !is_robust_uniform_tail(path, step, plan))) {
    plan.status = without_bound(path, why);
  } else if (in_buffer && buffers_.rangeless(path)) {
    plan.status = AccessStatus::unprotected(Remark::NoDescriptorRange);
  } else {
    plan.status = {AccessStatus::Level::LeftToDriver};
    if (in_buffer) cap_byte_offset(step, plan, block);
  }
}

void IndexPlanner::plan_unproven(const Path& path, const Step& step, IndexPlan& plan, BlockNumber block) {
  const Module& module = context_.module;
  if (is_flexible_array_member(path, step, plan.memory)) {
    plan.length = {};
    plan.status =
        without_bound(path, is_device_address(path) ? Remark::UnsizedDeviceAddress : Remark::NoDescriptorRange);
    return;
  }

  if (plan.policy != Policy::Driver && !is_robust_uniform_tail(path, step, plan)) {
    if (plan.length.source == Length::Source::RuntimeArray && plan.policy == Policy::Zero &&
        context_.options.left_to_driver.storage_ends && element_has_parts(module, step.container)) {
      plan.overrun = Overrun::PartialElement;
    }
    if (plan.length.source == Length::Source::RuntimeArray && plan.policy == Policy::Zero &&
        context_.options.device_guards.storage) {
      plan_device_stop(path, step, plan, block);
    }
    return finish_plan(plan, step.index, false);
  }

  if (is_device_address(path)) {
    finish_plan(plan, step.index, false);
    plan.status += AccessStatus::unprotected(Remark::DeviceAddressWithoutRobustness);
    return;
  }

  const uint64_t stride = stride_of(module, step.container);
  if (const RangelessBuffer* buffer = buffers_.rangeless(path)) {
    // No robustness covers this buffer. If the layout gives its size, the shader checks against that, as the device
    // would have. Otherwise it checks against the array's declared length.
    const std::optional<uint64_t> start = offset_in_block(step), declared = step.container.length();
    if (start && declared && buffer->size > *start) {
      if (plan.policy == Policy::Driver) plan.policy = Policy::Zero;
      const uint64_t limit = std::max(*declared, (buffer->size - *start) / stride);
      return allow_up_to(limit, AccessStatus::Level::Guarded, step, plan, block);
    }
    finish_plan(plan, step.index, false);
    if (plan.policy == Policy::Driver) plan.status += AccessStatus::unprotected(Remark::NoDescriptorRange);
  } else if (plan.policy == Policy::Driver) {
    finish_plan(plan, step.index, false);
    cap_byte_offset(step, plan, block);
  } else {
    // An overrun of a uniform block's last array goes to the device, up to maxUniformBufferRange. Past that the shader
    // gives zero, since a device may ignore an offset's high bits and read from the start again.
    const uint64_t range = std::clamp(context_.options.max_uniform_range, 1U, 1U << 31);
    plan.policy = Policy::Zero;
    // A device that allows ranges of gigabytes uses all the bits.
    if (context_.options.device_guards.uniform && range == 1U << 31) plan_device_stop(path, step, plan, block);
    allow_up_to((range + stride - 1) / stride, AccessStatus::Level::LeftToDriver, step, plan, block);
  }
}

// A report needs the comparison, so then the device has nothing to add.
void IndexPlanner::plan_device_stop(const Path& path, const Step& step, IndexPlan& plan, BlockNumber block) {
  const Module& module = context_.module;
  if (context_.reporter.enabled() || path.is_untyped() || buffers_.has_64_bit_indexing()) return;
  const bool is_storage = plan.memory == MemoryClass::Storage;
  const uint64_t stride = stride_of(module, step.container), start = offset_in_block(step).value_or(UINT32_MAX);
  const uint64_t rounding = is_storage ? std::max(context_.options.device_guards.storage_rounding, 1U) : 1;
  if (start + 2 * stride > UINT32_MAX || stride % rounding != 0 || start % rounding != 0) return;

  DeviceStop& stop = plan.device;
  stop.is_possible = true;
  const bool is_32_bit = is_int32(module.type_of(step.index));
  if (is_32_bit && stride == 1 && start == 0) return;
  // Translators divide a byte address by the stride, which gives exactly this many indices.
  const auto addressable = static_cast<Word>(std::min<uint64_t>((Range::kSpan - start) / stride, Range::kHalf));
  if (is_provably_in_bounds({Length::Source::Literal, addressable}, step.index, 0, block)) return;
  stop.cap = static_cast<Word>((UINT32_MAX - start) / stride - 1);
  // A shared cap needs the array's length, which is dear to ask of a non-uniform descriptor.
  if (!is_storage || !is_32_bit || start != 0 || path.non_uniform) return;
  split_index(module, ranges(), step.index, stride, stop);
  ++indices_with_base_[{path.root->id(), stop.base_number, stop.terms[0] != 0, 0}];
}

bool IndexPlanner::shares_its_cap(const Path& path, const Step& step) {
  const DeviceStop& stop = plan_of(step).device;
  if (!stop.base) return false;
  const auto varies = [&](Id term) { return term && context_.module.definition(term).kind() != Kind::Constant; };
  const Word alone = indices_with_base_[{path.root->id(), stop.base_number, 0, 0}];
  const Word with_terms = indices_with_base_[{path.root->id(), stop.base_number, 1, 0}];
  return (with_terms > 0 && alone + with_terms > 1) || std::ranges::any_of(stop.terms, varies);
}

void IndexPlanner::allow_up_to(uint64_t limit, AccessStatus::Level level, const Step& step, IndexPlan& plan,
                               BlockNumber block) {
  const Length as_length{Length::Source::Literal, static_cast<Word>(std::min<uint64_t>(limit, INT32_MAX))};
  if (is_provably_in_bounds(as_length, step.index, 0, block)) {
    plan.policy = Policy::Driver;
  } else {
    plan.overrun = Overrun::UpToLimit;
    plan.limit = as_length.value;
  }
  finish_plan(plan, step.index, false);
  plan.status.level = level;
}

// Limits an index that is left to the driver, so that its byte offset cannot wrap. The limit is the last element that
// fits in the longest possible range. An array inside another array gets a much lower one, since their offsets add up.
void IndexPlanner::cap_byte_offset(const Step& step, IndexPlan& plan, BlockNumber block) {
  constexpr uint64_t kInnerBytes = uint64_t{1} << 28;
  const Module& module = context_.module;
  const bool is_wide = buffers_.has_64_bit_indexing() && step.container.is(spv::OpTypeRuntimeArray);
  const uint64_t range = is_wide ? INT64_MAX : UINT32_MAX;
  const std::optional<uint64_t> start = offset_in_block(step);
  const uint64_t elements = (start ? range - std::min(*start, range) : kInnerBytes) / stride_of(module, step.container);
  const uint64_t last = std::max({elements, step.container.length().value_or(0), uint64_t{2}}) - 1;

  const Length as_length{Length::Source::Literal, static_cast<Word>(std::min<uint64_t>(last, INT32_MAX))};
  const bool can_exceed = module.type_of(step.index).width() > 32 || last < INT32_MAX;
  if (!can_exceed || is_provably_in_bounds(as_length, step.index, 0, block)) return;
  plan.overrun = Overrun::Capped;
  plan.limit = last;
  plan.status.needs_rewrite = true;
}

}  // namespace spvguard::bounds
