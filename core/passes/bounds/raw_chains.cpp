// Guards OpRawAccessChainNV, which DXVK and vkd3d-proton use on NVIDIA for raw and structured buffers. It addresses
// bytes, so the buffer's size is worked out from the runtime array that ends its block.
//
//     x = load(buffer, index * stride + offset);
//
// becomes, with no sum that can wrap,
//
//     bytes = array_offset + buffer.array.length() * array_stride;
//     x = index * stride + offset + sizeof x <= bytes ? load(buffer, index * stride + offset) : 0;
//
// A chain can ask for the device's robustness. It is left to that if the application has turned it on.
#include "core/passes/bounds/raw_chains.h"

#include <algorithm>
#include <bit>

#include "core/passes/bounds/site_names.h"

namespace spvguard::bounds {
namespace {

struct RawChain {
  static constexpr size_t kBase = 0, kStride = 1, kIndex = 2, kOffset = 3, kRobustness = 4;

  RawChain(const Module& module, const Instruction& chain)
      : block(module.type_of(chain.operand(kBase)).pointee()),
        stride(static_cast<Word>(module.constant_value(chain.operand(kStride)).value_or(0))),
        asks_for_robustness(chain.operand_count() > kRobustness && chain.operand(kRobustness) != 0) {
    const Type pointee = module.type(chain.type()).pointee();
    component_bytes = pointee.scalar().is_scalar() ? std::max(pointee.width() / 8, 1U) : 8;
    bytes = component_bytes * pointee.components();

    const auto members = static_cast<Word>(block.declaration().operand_count());
    if (members == 0 || !block.member(members - 1).is(spv::OpTypeRuntimeArray)) return;
    array_offset = module.annotations().member_value(block, members - 1, spv::DecorationOffset).value_or(0);
    array_stride = module.annotations().value(block.member(members - 1), spv::DecorationArrayStride).value_or(0);
  }

  Type block;
  Word stride;
  bool asks_for_robustness;
  Word component_bytes = 0, bytes = 0;      // Of what it points to.
  Word array_offset = 0, array_stride = 0;  // The stride is zero if no runtime array ends the block.
};

// The bytes up to the end of the array's last whole element. A raw offset has 32 bits, so no more than that matter.
Id buffer_bytes(Builder& b, const RawChain& raw, Id block, uint32_t length_width) {
  const Id length = emit_array_length(b, block, raw.block, length_width);
  const Word most = std::max((UINT32_MAX - raw.array_offset) / raw.array_stride, 1U) - 1;
  const Id elements =
      b.convert(b.uint_type(), b.glsl(GLSLstd450UMin, b.type_of(length), {length, b.splat(length, most)}));
  const Id array_bytes = b.binary(spv::OpIMul, elements, b.u32(raw.array_stride));
  return raw.array_offset ? b.binary(spv::OpIAdd, array_bytes, b.u32(raw.array_offset)) : array_bytes;
}

}  // namespace

void IndexPlanner::plan_raw_chain(const Instruction& chain, BlockNumber block) {
  const Module& module = context_.module;
  const Type pointer = module.type_of(chain.operand(RawChain::kBase));
  if (raw_plans_.contains(chain.id()) || !pointer.is(spv::OpTypePointer) || !pointer.pointee().is_block() ||
      pointer.storage_class() == spv::StorageClassPhysicalStorageBuffer) {
    return;
  }
  const Path& base = paths_.of(chain.operand(RawChain::kBase));
  if (base.root->is(newer::OpRawAccessChainNV)) return;
  plan_chain(chain.operand(RawChain::kBase), block);

  const RawChain raw(module, chain);
  RawChainPlan plan{&base, context_.options.bounds[MemoryClass::Storage]};
  const Remark no_length = raw.array_stride ? buffers_.why_no_length(base) : Remark::RawAccessChain;
  const bool device_covers_it = raw.asks_for_robustness && !buffers_.rangeless(base);
  if (device_covers_it && plan.policy == Policy::Zero && context_.options.left_to_driver.storage_ends) {
    plan.policy = Policy::Driver;
  }

  AccessStatus& own = plan.status;
  if (plan.policy == Policy::Off) {
    own = AccessStatus::unprotected(Remark::BoundsOff);
  } else if (plan.policy == Policy::Driver) {
    own = device_covers_it ? AccessStatus{AccessStatus::Level::LeftToDriver}
                           : AccessStatus::unprotected(Remark::RawAccessChain);
    plan.caps_index = device_covers_it && raw.stride > 1 &&
                      !is_provably_in_bounds({Length::Source::Literal, UINT32_MAX / raw.stride},
                                             chain.operand(RawChain::kIndex), 0, block);
    if (context_.reporter.enabled() && no_length == Remark::None) plan.length_width = buffers_.length_width();
  } else if (no_length != Remark::None) {
    own = AccessStatus::unprotected(no_length);
  } else {
    own = {.level = AccessStatus::Level::Guarded, .has_zero_policy = plan.policy == Policy::Zero, .may_be_empty = true};
    own.needs_branch = true;
    plan.length_width = buffers_.length_width();
  }

  // OpArrayLength counts whole elements. An access that is smaller than an element may be past the last whole one and
  // still inside the buffer, so for such a chain the size is rounded up.
  plan.rounds_up = raw.array_stride > raw.component_bytes && (raw.stride == 0 || raw.stride % raw.array_stride != 0);
  if (plan.rounds_up && own.level == AccessStatus::Level::Guarded) own.note = Remark::RoundedLength;
  own.needs_rewrite = plan.caps_index || plan.length_width != 0;
  own += status_of(base);
  raw_plans_.emplace(chain.id(), plan);
}

Words check_raw_chain(Guard& guard, const Instruction& chain, const RawChainPlan& plan, Id block, bool must_clamp) {
  Builder& b = guard.b;
  const RawChain raw(b.module(), chain);
  Words operands(chain.operands().begin(), chain.operands().end());
  operands[RawChain::kBase] = block;
  const Type word = b.uint_type();
  const Id index = b.bitcast(word, operands[RawChain::kIndex]), offset = b.bitcast(word, operands[RawChain::kOffset]);
  const auto min = [&](Id left, Id right) { return b.glsl(GLSLstd450UMin, word, {left, right}); };
  if (plan.caps_index) operands[RawChain::kIndex] = min(index, b.u32(std::max(UINT32_MAX / raw.stride, 1U) - 1));
  if (!plan.length_width) return operands;

  // `room` is the greatest address that the access may start at, and `last` the greatest index.
  const Id bytes = buffer_bytes(b, raw, block, plan.length_width);
  const Id end = plan.rounds_up ? b.binary(spv::OpIAdd, bytes, b.u32(raw.array_stride - 1)) : bytes;
  const Id has_room = b.compare(spv::OpUGreaterThanEqual, end, b.u32(raw.bytes));
  const Id room = b.binary(spv::OpISub, b.glsl(GLSLstd450UMax, word, {end, b.u32(raw.bytes)}), b.u32(raw.bytes));
  const Id fitting_offset = min(offset, room);
  const Id last =
      raw.stride ? b.binary(spv::OpUDiv, b.binary(spv::OpISub, room, fitting_offset), b.u32(raw.stride)) : 0;
  const Id first_fits = b.logical_and(has_room, b.compare(spv::OpULessThanEqual, offset, room));
  const Id in_bounds = b.logical_and(first_fits, last ? b.compare(spv::OpULessThanEqual, index, last) : 0);

  const Policy policy = must_clamp && plan.policy == Policy::Zero ? Policy::Clamp : plan.policy;
  // A finding counts elements, or bytes if the chain has no stride.
  const Id length = raw.stride && guard.reports() ? b.binary(spv::OpUDiv, bytes, b.u32(raw.stride)) : bytes;
  guard.add_check(policy, in_bounds, raw.stride ? index : offset, length, [&] {
    Site site = site_in(b.module(), *plan.base, nullptr);
    site.memory = MemoryClass::Storage;
    site.ordinal = checkable_indices(b.module(), plan.base->last);
    return site;
  });
  if (policy != Policy::Clamp) return operands;

  if (last) {
    operands[RawChain::kIndex] = min(index, last);
  } else {
    // The access may promise an alignment up to its own size.
    const Id aligned = b.binary(spv::OpBitwiseAnd, room, b.u32(~(std::bit_ceil(raw.bytes) - 1)));
    operands[RawChain::kOffset] = b.select(first_fits, offset, aligned);
  }
  if (!must_clamp) guard.require(last ? first_fits : has_room);
  return operands;
}

}  // namespace spvguard::bounds
