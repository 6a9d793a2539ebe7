// Emits the length, the comparison and the safe index for each step of an access chain.
#include "core/passes/bounds/chains.h"

#include "core/passes/bounds/raw_chains.h"
#include "core/passes/bounds/site_names.h"

namespace spvguard::bounds {

namespace {

using Source = Length::Source;

// The last word of a cache key, which tells the values of cap_for_device from those of check_index.
constexpr Word kDeviceCap = 4;

// A subgroup operation on any other width would need a device feature.
Id as_32_bits(Builder& b, Id value) { return b.type_of(value).width() == 32 ? value : b.convert(b.uint_type(), value); }

// The value that the subgroup's first active invocation has.
Id broadcast_first(Builder& b, Id value) {
  b.module().require_capability(spv::CapabilityGroupNonUniformBallot);
  return b.emit(spv::OpGroupNonUniformBroadcastFirst, b.type_of(value), {b.u32(spv::ScopeSubgroup), value});
}

// Builds a waterfall loop. Each iteration serves the invocations that have the same `choice` as the first active one,
// so `ask` always gets a value that is uniform in the subgroup.
Id waterfall_loop(Builder& b, Id choice, Type result, const auto& ask) {
  choice = as_32_bits(b, choice);
  Id answer = 0;
  b.repeat_until([&] {
    const Id first = broadcast_first(b, choice);
    const Id is_current = b.compare(spv::OpIEqual, first, choice);
    answer = b.emit_if(
        is_current, [&] { return ask(first); }, [&] { return b.constant(result, 0); });
    return is_current;
  });
  return answer;
}

// Clamps an index just enough that its byte offset cannot wrap. A small negative index stays as it is, since a program
// that leaves its overruns to the driver may depend on those too.
Id cap_index(Builder& b, Id index, uint64_t limit) {
  const Type type = b.type_of(index);
  return b.glsl(GLSLstd450SClamp, type, {index, b.constant(type, -(limit / 4 + 1)), b.constant(type, limit)});
}

// A constant expression that gives `index` if it is below `length`, and otherwise the last index or zero.
Id constant_below(Builder& b, Id index, Id length, bool or_last) {
  Module& module = b.module();
  const auto operation = [&](Op op, Id type, Operands operands) {
    return module.insert(module.end_of(Section::Globals), spv::OpSpecConstantOp, type, {op}, operands).id();
  };
  const Type type = b.type_of(index);
  const Id otherwise = or_last ? operation(spv::OpISub, type, {length, b.u32(1)}) : b.constant(type, 0);
  return operation(spv::OpSelect, type,
                   {operation(spv::OpULessThan, b.bool_type(), {index, length}), index, otherwise});
}

}  // namespace

// Gives the cached value if its block dominates the current one. Otherwise `make` builds it in `home`, which is the
// current block or dominates it.
Id ChainBuilder::cached(const WordMap::Key& key, BlockNumber home, const auto& make) {
  const Word position = cache_positions_[key];
  if (position >= first_cached_ && cache_[position].value && planner_.flow().dominates(cache_[position].block, block_))
    return cache_[position].value;
  const Id value = make();
  reserve_typical_size(cache_);
  cache_positions_[key] = static_cast<Word>(cache_.size());
  cache_.push_back({value, home, block_});
  return value;
}

void ChainBuilder::forget_from(BlockNumber first) {
  for (size_t position = cache_.size() - 1; position >= first_cached_ && cache_[position].first_user >= first;
       --position) {
    if (cache_[position].block >= first) cache_[position].value = 0;
  }
}

// `member` is the step from the buffer's block to the array, and `indices_` ends with its index.
Id ChainBuilder::runtime_length(Builder& b, const Path& path, const Step& member, uint32_t width) {
  Module& module = context_.module;
  const auto ask = [&](Builder& at, Id block) { return emit_array_length(at, block, member.container, width); };

  if (member.previous) {
    // One of an array of buffers.
    const Id type = path.is_untyped() ? module.intern(newer::OpTypeUntypedPointerKHR, 0, {path.storage_class})
                                      : b.pointer_type(path.storage_class, member.container);
    const WordSpan choice = WordSpan(indices_).first(indices_.size() - 1);
    if (context_.options.array_length_ignores_non_uniform) {
      const auto ask_of = [&](Id index) { return ask(b, b.emit(path.chain_op(), type, path.chain_prefix(), {index})); };
      if (path.non_uniform) return waterfall_loop(b, choice[0], b.uint_type(width), ask_of);
      // lavapipe 22 takes the index of invocation 0 even while that is inactive and has not computed it.
      if (choice.size() == 1 && !module.constant_value(choice[0]) && can_use_subgroup_broadcast(module)) {
        return ask_of(broadcast_first(b, as_32_bits(b, choice[0])));
      }
    }
    const Id block = b.emit(path.chain_op(), type, path.chain_prefix(), choice);
    if (path.non_uniform) module.annotations().add(block, spv::DecorationNonUniform);
    return ask(b, block);
  }

  // The length is asked just outside any loops. It is not asked at the function's start, because a program may leave a
  // buffer unbound if the code that uses it never runs.
  const Id block = path.is_untyped() ? path.root->operand(1) : path.root->id();
  const ControlFlow& flow = planner_.flow();
  const BlockNumber outside = path.variable(module) ? flow[block_].outside_loops : 0;
  return cached({spv::OpArrayLength, block, member.container, 0}, outside ? outside : block_, [&] {
    if (!outside || outside == block_) return ask(b, block);
    Builder ahead{module, before(*flow[outside].terminator)};
    return ask(ahead, block);
  });
}

// Asking a non-uniformly chosen buffer is dear, so the range that the layer knows is used instead, unless it is the one
// that stands for any.
Id ChainBuilder::length_from_range(Builder& b, const Path& path, const Step& member) {
  const Annotations& annotations = context_.module.annotations();
  const auto last = static_cast<Word>(member.container.length().value_or(1) - 1);
  const Id start = b.u32(annotations.member_value(member.container, last, spv::DecorationOffset).value_or(0));
  const Word stride = annotations.value(member.container.member(last), spv::DecorationArrayStride).value_or(0);
  if (stride == 0) return runtime_length(b, path, member, 32);
  const Id bytes = b.binary(spv::OpISub, b.glsl(GLSLstd450UMax, b.uint_type(), {bound_range_, start}), start);
  const Id length = b.binary(spv::OpUDiv, bytes, b.u32(stride));
  return b.emit_if(
      b.compare(spv::OpUGreaterThanEqual, bound_range_, b.u32(INT32_MAX)),
      [&] { return runtime_length(b, path, member, 32); }, [&] { return length; });
}

Id ChainBuilder::length_of(Builder& b, const IndexPlan& plan, const Path* path, const Step* step) {
  const Word value = plan.length.value;
  switch (plan.length.source) {
    case Source::Literal: return b.u32(value);
    case Source::SpecConstant: return value;
    case Source::RuntimeArray:
      return bound_range_ && value == 32 && path->non_uniform ? length_from_range(b, *path, *step->previous)
                                                              : runtime_length(b, *path, *step->previous, value);
    default:
      const bool is_nv = context_.module.type(value).is(spv::OpTypeCooperativeMatrixNV);
      return b.emit(is_nv ? Op{spv::OpCooperativeMatrixLengthNV} : newer::OpCooperativeMatrixLengthKHR, b.uint_type(),
                    {value});
  }
}

// Everything is compared as unsigned, so a negative index is too large.
Id ChainBuilder::check_index(Guard& guard, const IndexPlan& plan, Id index, Id length, GuardForm form,
                             const auto& describe) {
  Builder& b = guard.b;
  const Type own_type = b.type_of(index);
  const uint32_t width = std::max({32U, own_type.width(), b.type_of(length).width()});
  index = widen(b, index, width);
  length = widen(b, length, width);
  const Policy policy = form == GuardForm::Clamped && plan.policy == Policy::Zero ? Policy::Clamp : plan.policy;

  // The policy keeps the index below `bound`. That is the length, or a higher limit if a small overrun is allowed.
  const bool has_limit = plan.overrun == Overrun::UpToLimit;
  const bool allows_equal = plan.overrun == Overrun::PartialElement && policy == Policy::Zero;
  const Length::Source source = has_limit ? Source::Literal : plan.length.source;
  const uint64_t literal = has_limit ? plan.limit : plan.length.value;
  const Id bound = has_limit ? b.constant(b.uint_type(width), literal) : length;
  const Op comparison = allows_equal ? spv::OpULessThanEqual : spv::OpULessThan;

  // Two indices with the same bits differ once they are widened, if one is signed.
  const Word extends_sign = own_type.width() < width && own_type.is_signed();
  const auto cached_for_index = [&](Op op, Id against, const auto& make) {
    return cached({op, plan.index_number, against, extends_sign | Word{allows_equal} << 1}, block_, make);
  };
  const auto compare = [&](Op op, Id against) {
    return cached_for_index(op, against, [&] { return b.compare(op, index, against); });
  };

  // A constant index that gets here is out of bounds. Its replacement is a constant too, since the device may not allow
  // dynamic indexing of a descriptor array.
  const bool always_fails = source == Source::Literal && context_.module.constant_value(index);
  const auto is_allowed = [&] { return always_fails ? b.boolean(false) : compare(comparison, bound); };
  const Id allowed = policy == Policy::Zero ? is_allowed() : 0;
  const Id count_only_if = plan.length.source == Source::RuntimeArray ? descriptor_in_bounds_ : 0;
  if (has_limit || allows_equal) {
    guard.require(allowed);
    if (guard.reports()) {
      guard.add_check(Policy::Driver, compare(spv::OpULessThan, length), index, length, describe, count_only_if);
    }
  } else if (allowed || guard.reports()) {
    guard.add_check(policy, allowed ? allowed : is_allowed(), index, length, describe, count_only_if);
  }

  // For the same reason, a constant index into a specialized number of descriptors stays a constant expression.
  const bool stays_constant = plan.memory == MemoryClass::Descriptor && source == Source::SpecConstant &&
                              context_.module.constant_value(index) && is_int32(b.type_of(length));
  if (policy == Policy::Zero) {
    if (plan.memory == MemoryClass::Descriptor) descriptor_in_bounds_ = b.logical_and(descriptor_in_bounds_, allowed);
    if (form == GuardForm::Branch) return index;
    if (form == GuardForm::SelectFirst) {
      if (stays_constant) return constant_below(b, index, length, false);
      if (always_fails) return b.u32(0);
      // A runtime array's index is clamped instead, so that its slow load need not wait for the comparison.
      if (source != Source::RuntimeArray || allows_equal) {
        return cached_for_index(spv::OpSelect, bound, [&] { return b.select(allowed, index, b.splat(index, 0)); });
      }
    }
  } else if (policy != Policy::Clamp) {
    return index;
  }

  if (always_fails) return b.u32(static_cast<Word>(literal - 1));
  if (stays_constant) return constant_below(b, index, length, true);
  const Type type = b.uint_type(width);
  const auto cached_for_length = [&](Op op, const auto& make) { return cached({op, 0, length, 0}, block_, make); };
  if (source == Source::RuntimeArray && form != GuardForm::Clamped && policy == Policy::Clamp) {
    guard.require(
        cached_for_length(spv::OpINotEqual, [&] { return b.compare(spv::OpINotEqual, length, b.splat(length, 0)); }));
  }
  const Id last = source == Source::Literal ? b.constant(type, literal - 1) : cached_for_length(spv::OpISub, [&] {
    // An empty array has no last element, so the index is clamped to zero.
    const Id one = b.constant(type, 1);
    const bool may_be_empty = source != Source::SpecConstant;
    return b.emit(spv::OpISub, type, {may_be_empty ? b.glsl(GLSLstd450UMax, type, {length, one}) : length, one});
  });
  return cached_for_index(spv::OpExtInst, bound, [&] { return b.glsl(GLSLstd450UMin, type, {index, last}); });
}

Id ChainBuilder::cap_for_device(Builder& b, const Path& path, const Step& step) {
  const IndexPlan& plan = planner_.plan_of(step);
  const DeviceStop& stop = plan.device;
  // The terms of an index may come from inside a versioned loop, where only the index itself is still available.
  if (versions_loops_ || !planner_.shares_its_cap(path, step)) {
    const Id index = widen(b, step.index);
    if (!stop.cap) return index;
    const Type type = b.type_of(index);
    const Id cap = b.constant(type, stop.cap);
    const auto make = [&] { return b.glsl(GLSLstd450UMin, type, {index, cap}); };
    return index == step.index ? cached({spv::OpExtInst, plan.index_number, cap, kDeviceCap}, block_, make) : make();
  }

  // Beyond either limit the base stays out of range whatever the terms add. A constant cannot be the upper limit, since
  // in the longest buffers it would move indices that are in bounds.
  const Type word = b.uint_type();
  const Word margin = stop.window + 1;
  const Id length = length_of(b, plan, &path, &step);
  const Id limit = cached({spv::OpIAdd, length, margin, kDeviceCap}, block_, [&] {
    const Id sum = b.binary(spv::OpIAdd, length, b.u32(margin));
    return stop.cap > INT32_MAX - 2 * margin ? b.glsl(GLSLstd450UMin, word, {sum, b.u32(INT32_MAX)}) : sum;
  });
  Id index = cached({spv::OpExtInst, stop.base_number, limit, kDeviceCap}, block_, [&] {
    return b.glsl(GLSLstd450SClamp, word, {stop.base, b.u32(0 - margin), limit});
  });
  for (const Id term : stop.terms) {
    if (term) index = b.binary(spv::OpIAdd, index, term);
  }
  return index;
}

void ChainBuilder::check_raw(Guard& guard, const Path& path, const RawChainPlan& plan, GuardForm form) {
  // The base is built before the branch, since its length is asked there.
  Path base = *plan.base;
  base.non_uniform |= path.non_uniform;
  check(guard, base, form, block_);
  const Id block = base.last ? build(guard.b, base, path.root->operand(0)) : base.root->id();
  const size_t earlier_checks = guard.conditions.counted.size();
  indices_ = check_raw_chain(guard, *path.root, plan, block, form == GuardForm::Clamped);
  if (guard.conditions.counted.size() > earlier_checks) {
    guard.conditions.counted.back().count_only_if = descriptor_in_bounds_;
  }
}

void ChainBuilder::check(Guard& guard, const Path& path, GuardForm form, BlockNumber block, bool by_device,
                         Id bound_range) {
  block_ = block;
  bound_range_ = bound_range;
  if (const RawChainPlan* raw = planner_.raw_plan_of(path)) return check_raw(guard, path, *raw, form);
  descriptor_in_bounds_ = 0;
  path.gather_steps(steps_);
  indices_.clear();
  for (const Step* step : steps_) {
    const IndexPlan& plan = planner_.plan_of(*step);
    if (by_device && plan.device.is_possible) {
      indices_.push_back(cap_for_device(guard.b, path, *step));
      continue;
    }
    const auto capped = [&](Id index) {
      return plan.overrun == Overrun::Capped ? cap_index(guard.b, index, plan.limit) : index;
    };
    if (plan.length.source == Source::None) {
      indices_.push_back(step->container.is_struct() ? step->index : capped(widen(guard.b, step->index)));
      continue;
    }
    // A buffer's length is asked before the branch, so even then the descriptor's index must be made safe first.
    const bool is_descriptor = plan.memory == MemoryClass::Descriptor;
    // Where the device makes any index harmless, only the result needs a select.
    const bool selects_result = plan.device.is_possible && form == GuardForm::SelectFirst;
    GuardForm own_form = selects_result ? GuardForm::Branch : form;
    if (is_descriptor && form == GuardForm::Branch) own_form = GuardForm::SelectFirst;
    const Id index = check_index(guard, plan, step->index, length_of(guard.b, plan, &path, step), own_form, [&] {
      Site site = site_in(context_.module, path, step);
      site.memory = plan.memory;
      site.proven = plan.verifies_proof;
      return site;
    });
    if (is_descriptor && path.non_uniform && context_.module.definition(index).kind() != Kind::Constant) {
      context_.module.annotations().add(index, spv::DecorationNonUniform);
    }
    indices_.push_back(selects_result ? cap_for_device(guard.b, path, *step) : capped(index));
  }
}

Id ChainBuilder::check_component(Guard& guard, const IndexPlan& plan, Id vector, Id index, BlockNumber block) {
  if (plan.length.source == Source::None) return widen(guard.b, index);
  block_ = block;
  return check_index(guard, plan, index, length_of(guard.b, plan, nullptr, nullptr), GuardForm::SelectFirst, [&] {
    Site site = site_of_value(context_.module, vector);
    site.proven = plan.verifies_proof;
    return site;
  });
}

Id ChainBuilder::build(Builder& b, const Path& path, Id original) {
  Id chain = 0;
  if (planner_.raw_plan_of(path)) {
    chain = b.copy_with(*path.root, indices_);
  } else {
    chain = b.emit(path.chain_op(), b.type_of(original), path.chain_prefix(), indices_);
    context_.module.annotations().copy(original, chain);
  }
  if (path.non_uniform) context_.module.annotations().add(chain, spv::DecorationNonUniform);
  return chain;
}

void ChainBuilder::replace(Instruction& chain, const Path& path) {
  if (planner_.raw_plan_of(path)) {
    context_.module.replace(chain, newer::OpRawAccessChainNV, indices_);
  } else {
    context_.module.replace(chain, path.chain_op(), path.chain_prefix(), indices_);
  }
  if (path.non_uniform) context_.module.annotations().add(chain.id(), spv::DecorationNonUniform);
}

}  // namespace spvguard::bounds
