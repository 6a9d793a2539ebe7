// Emits the loads that <spvguard/device_state.h> describes. There is no branch, and every load stays inside the block
// whatever the push constants hold. So a lookup may be made early, and for a descriptor that is never used.
#include "core/passes/checks/descriptor_lookup.h"

#include <cstddef>

namespace spvguard {

Id checks::look_up_descriptor(PassContext& context, Builder& b, const Binding& binding, Id index, Word tickets) {
  if (!context.descriptors.lookup) context.descriptors.lookup = context.module.new_id();
  constexpr Word kSetWords = sizeof(BoundSet) / sizeof(Word), kHeaps = offsetof(StateHeader, heaps) / sizeof(Word);
  const Id bound_set =
      binding.heap ? b.u32(kHeaps + kSetWords * *binding.heap)
                   : b.binary(spv::OpIAdd, b.extract(context.state.command(b), 0), b.u32(kSetWords * binding.set));
  return b.emit(spv::OpFunctionCall, b.vector_type(b.uint_type(), 4),
                {context.descriptors.lookup, bound_set, b.u32(binding.first), b.u32(binding.count),
                 b.u32(binding.stride), index, b.u32(tickets)});
}

void define_descriptor_lookup(PassContext& context) {
  using namespace checks;
  if (!context.descriptors.lookup) return;
  Module& module = context.module;
  Declarations declare(module);
  const Type word = declare.uint_type(), result = declare.vector_type(word, 4);
  const Function& lookup = module.add_function(
      result, spv::FunctionControlMaskNone, declare.function_type(result, Words(6, word)), context.descriptors.lookup);
  module.annotations().set_name(lookup.id(), "spvguard_find_descriptor");

  Builder b{module, {lookup.end}};
  const auto parameter = [&] { return b.emit(spv::OpFunctionParameter, word, {}); };
  const Id bound_set = parameter(), first = parameter(), count = parameter(), stride = parameter();
  const Id index = parameter(), tickets = parameter();
  b.emit(spv::OpLabel, 0, {});
  const Id block = context.state.words.array_at(b, DeviceWords::address(b, context.options.state_block),
                                                DeviceWords::View::ReadOnly);
  const auto sum = [&](Id left, Id right) { return b.binary(spv::OpIAdd, left, right); };
  const auto masked = [&](Id value, Word mask) { return b.binary(spv::OpBitwiseAnd, value, b.u32(mask)); };
  const auto equals = [&](Id value, Word other) { return b.compare(spv::OpIEqual, value, b.u32(other)); };
  const auto least = [&](Id left, Id right) { return b.glsl(GLSLstd450UMin, word, {left, right}); };
  const auto load_pair = [&](Id start, Id number) {
    const Id at = masked(sum(start, sum(number, number)), kStateWords - 2);
    return std::array{DeviceWords::load(b, block, at), DeviceWords::load(b, block, sum(at, b.u32(1)))};
  };

  const auto [descriptors, inverted_count] = load_pair(bound_set, b.u32(0));
  const Id in_set = b.unary(spv::OpNot, inverted_count);
  const Id room = b.binary(spv::OpISub, in_set, least(in_set, first));
  // A heap's last descriptor may be shorter than the stride, so this rounds up.
  const Id part = least(b.binary(spv::OpUMod, room, stride), b.u32(1));
  const Id real_count = least(count, sum(b.binary(spv::OpUDiv, room, stride), part));
  const Id is_empty = equals(real_count, 0),
           is_unknown = b.logical_or(b.compare(spv::OpULessThanEqual, descriptors, b.u32(kUnboundSet)), is_empty);
  const Id number = sum(first, least(index, b.binary(spv::OpISub, real_count, b.u32(1))));
  const Id start = b.select(is_unknown, b.u32(offsetof(StateHeader, untracked) / sizeof(Word)), descriptors);
  const auto [ticket, range_or_sampler] = load_pair(start, b.select(is_unknown, b.u32(0), number));

  Id faults = b.select(b.compare(spv::OpULessThan, index, real_count), b.u32(0), b.u32(kPastCount));
  faults = b.binary(spv::OpBitwiseOr, faults, b.select(is_empty, b.u32(kUnwritten), b.u32(0)));
  faults = b.binary(spv::OpBitwiseOr, faults, b.select(equals(descriptors, kUnboundSet), b.u32(kUnbound), b.u32(0)));
  Id blamed = ticket;
  for (const auto& [bit, given] : {std::pair{kSamplerTicket, range_or_sampler}, std::pair{kResourceTicket, ticket}}) {
    const Id is_wanted = b.compare(spv::OpINotEqual, masked(tickets, bit), b.u32(0));
    const Id held = b.select(is_wanted, given, b.u32(kUntrackedTicket));
    const Id valid = DeviceWords::load(b, block, sum(b.u32(kTicketTable), masked(held, kTicketMask)));
    const Id is_bad = b.logical_and(is_wanted, b.compare(spv::OpINotEqual, valid, held));
    const Id fault = b.select(equals(held, kNoTicket), b.u32(kUnwritten), b.u32(kDestroyed));
    faults = b.binary(spv::OpBitwiseOr, faults, b.select(is_bad, fault, b.u32(0)));
    blamed = b.select(is_bad, given, blamed);
  }
  b.emit_void(spv::OpReturnValue, {b.construct(result, {faults, real_count, blamed, range_or_sampler})});
}

}  // namespace spvguard
