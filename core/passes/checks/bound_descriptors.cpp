// Places the lookups of descriptors, and passes their results to functions.
#include "core/passes/checks/bound_descriptors.h"

#include <algorithm>

#include "core/passes/bounds/guard.h"

namespace spvguard::checks {
namespace {

// A 64-bit index that does not fit stays too large.
Id element_of(Builder& b, Id given) {
  if (!given) return b.u32(0);
  if (const std::optional<uint64_t> constant = b.module().constant_value(given))
    return b.u32(static_cast<Word>(std::min<uint64_t>(*constant, UINT32_MAX)));
  const Id index = bounds::widen(b, given);
  const Type type = b.uint_type(b.type_of(index).width());
  return b.convert(b.uint_type(),
                   type.width() == 32 ? index : b.glsl(GLSLstd450UMin, type, {index, b.constant(type, UINT32_MAX)}));
}

// Mappings that differ in finer kinds, such as read-only and writable buffers, must agree.
std::optional<Binding> find_in_heaps(const Module& module, std::span<const HeapMapping> mappings, Type type, Word set,
                                     Word number) {
  const Type element = type.innermost();
  const bool is_sampler = element.is(spv::OpTypeSampler);
  std::optional<Binding> found;
  module.budget().spend(mappings.size());
  for (const HeapMapping& mapping : mappings) {
    const bool maps_its_kind = is_sampler ? mapping.samplers : element.is_struct() ? mapping.buffers : mapping.images;
    if (!maps_its_kind || mapping.set != set || number < mapping.first_binding ||
        number - mapping.first_binding >= mapping.binding_count)
      continue;
    const uint64_t first = mapping.offset + uint64_t{number - mapping.first_binding} * mapping.stride;
    if (mapping.stride == 0 || first > UINT32_MAX ||
        (found && (found->first != first || found->stride != mapping.stride)))
      return std::nullopt;
    // One descriptor alone may be an embedded sampler, which is in no heap.
    if (is_sampler && !type.is_array()) return Binding{{set, number, 0, 1}, 1};
    found = Binding{{set, number, static_cast<Word>(first), type.is_array() ? Word{INT32_MAX} : 1},
                    is_sampler ? 1 : 0,
                    mapping.stride};
  }
  return found;
}

}  // namespace

std::optional<Binding> BoundDescriptors::find_binding(const Instruction& variable) const {
  const Annotations& annotations = module_.annotations();
  const std::optional<Word> number = annotations.value(variable.id(), spv::DecorationBinding);
  const std::optional<BoundState>& state = context_.options.bound_state;
  if (!number || !state) return std::nullopt;
  const std::pair wanted{annotations.value(variable.id(), spv::DecorationDescriptorSet).value_or(0), *number};
  const auto position = [](const BoundBinding& binding) { return std::pair{binding.set, binding.binding}; };
  const auto found = std::ranges::lower_bound(state->bindings, wanted, {}, position);
  const Type type = module_.type(variable.type()).pointee();
  std::optional<Binding> binding;
  if (found != state->bindings.end() && position(*found) == wanted && found->set < kMaxBoundSets) {
    binding = Binding{*found};
  } else {
    binding = find_in_heaps(module_, state->heap_mappings, type, wanted.first, *number);
  }
  if (binding && type.is_array())
    binding->count = static_cast<Word>(std::min<uint64_t>(binding->count, type.length().value_or(INT32_MAX)));
  return binding && binding->count != 0 ? binding : std::nullopt;
}

const Binding* BoundDescriptors::binding_of(const DescriptorOrigin& origin) {
  if (origin.is_parameter()) return nullptr;
  const auto [known, is_new] = bindings_.try_emplace(origin.root->id());
  std::optional<Binding>& binding = known->second;
  if (is_new) binding = find_binding(*origin.root);
  return binding ? &*binding : nullptr;
}

std::optional<LoopBlocks> BoundDescriptors::widest_loop_that_keeps(Id index, BlockNumber block) const {
  constexpr int kMaxLoops = 4;
  const ControlFlow& flow = values_.flow();
  std::optional<LoopBlocks> widest;
  BlockNumber header = flow[block].loop;
  for (int loops = 0; header && loops < kMaxLoops; header = flow[header].outer_loop, ++loops) {
    const Instruction& merge = flow[header].terminator->previous();
    if (!merge.is(spv::OpLoopMerge) || flow[header].entering_edges != 1 || !flow.dominates(header, block)) break;
    const LoopBlocks loop{header, flow.number_of(merge.operand(0))};
    if (loop.merge <= flow[header].loop_end || !LoopInvariants(module_, values_, loop).is_invariant(index)) break;
    widest = loop;
  }
  return widest;
}

void BoundDescriptors::enter(const Function& function, std::span<const DescriptorUse> uses) {
  function_ = &function;
  known_.clear();
  numbers_.clear();
  kept_by_.clear();
  values_.analyze(function);
  for (const DescriptorUse& use : uses) {
    for (const DescriptorOrigin& origin : use.origins) {
      if (!origin.element) continue;
      const Id index = origin.element->index;
      numbers_[index] = values_.number(index);
      if (!module_.constant_value(index)) kept_by_[{index, use.block}] = widest_loop_that_keeps(index, use.block);
    }
  }
}

Id BoundDescriptors::look_up(Builder& b, const DescriptorOrigin& origin, Id element) {
  const Type type = module_.type(origin.root->type()).pointee().innermost();
  const Word tickets = type.is(spv::OpTypeSampler)        ? kSamplerTicket
                       : type.is(spv::OpTypeSampledImage) ? kResourceTicket | kSamplerTicket
                                                          : kResourceTicket;
  return look_up_descriptor(context_, b, *binding_of(origin), element, tickets);
}

const BoundDescriptors::Passed& BoundDescriptors::variables_for(Id parameter) {
  Passed& passed = passed_[parameter];
  if (!passed.found) passed = {context_.state.add_variable(4), context_.state.add_variable(2)};
  return passed;
}

BoundDescriptorIds BoundDescriptors::of(Builder& b, const DescriptorOrigin& origin, BlockNumber block) {
  const Id index = origin.element ? origin.element->index : 0;
  Known& known = known_[{origin.root->id(), index ? numbers_.at(index) : 0}];
  if (known.ids.found && (known.block == 0 || dominates(known.block, block))) return known.ids;

  Builder at_start{module_, start_of(*function_)};
  if (origin.is_parameter()) {
    const Passed& passed = variables_for(origin.root->id());
    const Id name = at_start.load(passed.name);
    known = {{at_start.load(passed.found), at_start.extract(name, 0), at_start.extract(name, 1)}, 0};
    return known.ids;
  }
  const BoundBinding& binding = *binding_of(origin);
  const Id key = b.u32(descriptor_key(binding.set, binding.binding) | (index ? kArrayKeyBit : 0));
  const auto look_up_at = [&](Builder& at, Id value, BlockNumber home) {
    const Id element = element_of(at, value);
    known = {{look_up(at, origin, element), key, element}, home};
  };
  if (!index || module_.constant_value(index)) {
    look_up_at(at_start, index, 0);
  } else if (const std::optional<LoopBlocks> loop = kept_by_.at({index, block})) {
    const BlockNumber entering = values_.flow()[loop->header].dominator;
    Builder ahead{module_, before(*values_.flow()[entering].terminator)};
    look_up_at(ahead, LoopInvariants(module_, values_, *loop).hoist(ahead, index), entering);
  } else {
    look_up_at(b, index, block);
  }
  return known.ids;
}

void BoundDescriptors::pass_to_callee(const DescriptorUse& argument) {
  const Id callee = argument.instruction->operand(0);
  const auto [parameters, is_new] = parameters_.try_emplace(callee);
  if (is_new) parameters->second = module_.function(callee).parameters();
  if (argument.operand == 0 || argument.operand > parameters->second.size())
    throw BadModule("a call has more arguments than its function has parameters");

  Builder b{module_, before(*argument.instruction)};
  const Type pair = b.vector_type(b.uint_type(), 2);
  Id found = 0, name = 0;
  for (const DescriptorOrigin& origin : argument.origins) {
    BoundDescriptorIds ids;
    if (origin.element) {
      // The bounds pass will clamp the index to the declared length and report that, so this looks at the same element.
      const BoundBinding& binding = *binding_of(origin);
      ids.element =
          b.glsl(GLSLstd450UMin, b.uint_type(), {element_of(b, origin.element->index), b.u32(binding.count - 1)});
      ids.found = look_up(b, origin, ids.element);
      ids.key = b.u32(descriptor_key(binding.set, binding.binding) | kArrayKeyBit);
    } else {
      ids = of(b, origin, argument.block);
    }
    // Of an image and its sampler, the first that has a fault is passed.
    const Id own_name = b.construct(pair, {ids.key, ids.element});
    const Id is_good = found ? b.compare(spv::OpIEqual, b.extract(ids.found, kFaults), b.u32(0)) : 0;
    found = is_good ? b.select(is_good, found, ids.found) : ids.found;
    name = is_good ? b.select(is_good, name, own_name) : own_name;
  }
  const Passed& passed = variables_for(parameters->second[argument.operand - 1]->id());
  b.store(passed.found, found ? found : b.null(b.type_of(passed.found).pointee()));
  b.store(passed.name, name ? name : b.null(pair));
}

}  // namespace spvguard::checks
