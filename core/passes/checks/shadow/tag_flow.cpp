// Finds which values can have tags, and then builds the tags of each instruction in order.
#include "core/passes/checks/shadow/tag_flow.h"

#include <algorithm>

#include "core/ir/operands.h"

namespace spvguard::checks {
namespace {

constexpr Word kNoComponent = 0xFFFFFFFF;

Type tag_type(Module& module, Word words) {
  Declarations declare(module);
  return declare.vector_type(declare.uint_type(), words);
}

}  // namespace

TagFlow::TagFlow(SanitizerContext& context, TrackedVariables& variables, Word tag_words)
    : context_(context),
      module_(context.module),
      variables_(variables),
      tag_type_(tag_type(module_, tag_words)),
      tagged_(module_.id_bound()) {}

void TagFlow::run() {
  find_sources();
  find_undefined_constants();
  for (const TrackedVariables::Body& body : variables_.bodies()) connect(body);
  for (const TrackedVariables::Body& body : variables_.bodies()) {
    function_ = body.function;
    for (Instruction* instruction : body.instructions) instrument(*instruction);
    finish_phis();
  }
}

uint32_t TagFlow::scalars_of(Type type) {
  const uint32_t count = context_.sizes.scalars(type).value_or(0);
  return count <= kMostTaggedScalars ? count : 0;
}

Tags TagFlow::tags_of(Id value) {
  const auto found = tags_.find(value);
  return found != tags_.end() ? found->second : Tags{};
}

Tags TagFlow::padded_tags_of(Id value) {
  Tags tags = tags_of(value);
  tags.resize(scalars_of(module_.type_of(value)));
  return tags;
}

// --- Which values can have tags

bool TagFlow::moves_values(const Instruction& instruction) {
  return instruction.is(spv::OpCopyObject, spv::OpCopyLogical, spv::OpCompositeExtract, spv::OpCompositeInsert,
                        spv::OpCompositeConstruct, spv::OpVectorShuffle, spv::OpSelect, spv::OpPhi,
                        spv::OpVectorExtractDynamic, spv::OpVectorInsertDynamic);
}

void TagFlow::find_undefined_constants() {
  if (!module_.may_have(spv::OpUndef) || !undefined_tag()) return;
  for (const Instruction& constant : module_.section(Section::Globals)) {
    Tags tags;
    if (constant.is(spv::OpUndef)) tags.resize(scalars_of(module_.type(constant.type())), undefined_tag());
    const auto is_tagged = [&](Id part) { return tagged_.contains(part); };
    if (constant.is(spv::OpConstantComposite, spv::OpSpecConstantComposite) &&
        scalars_of(module_.type(constant.type())) != 0 && std::ranges::any_of(constant.operands(), is_tagged)) {
      for (const Id part : constant.operands()) std::ranges::copy(padded_tags_of(part), std::back_inserter(tags));
    }
    if (tags.empty()) continue;
    tagged_.add_source(constant.id());
    tags_[constant.id()] = std::move(tags);
  }
}

void TagFlow::connect_call(const Instruction& call) {
  const TrackedVariables::Body* callee = variables_.body_of(call.operand(0));
  if (!callee) return;
  tagged_.add_edge(call.operand(0), call.id());
  for (size_t i = 0; i < std::min(callee->parameters.size(), call.operand_count() - 1); ++i) {
    const Id argument = call.operand(i + 1), parameter = callee->parameters[i]->id();
    const Id variable = variables_.variable_of(argument);
    tagged_.add_edge(variable ? variable : argument, parameter);
    if (variable) tagged_.add_edge(parameter, variable);
  }
}

void TagFlow::connect(const TrackedVariables::Body& body) {
  for (const Instruction* each : body.instructions) {
    const Instruction& instruction = *each;
    const bool is_access = is_load(instruction) || is_store(instruction) || instruction.kind() == Kind::Atomic;
    if (instruction.is(spv::OpFunctionCall)) {
      connect_call(instruction);
    } else if (instruction.is(spv::OpReturnValue)) {
      tagged_.add_edge(instruction.operand(0), body.function->id());
    } else if (is_access) {
      const Id variable = variables_.variable_of(instruction.operand(0));
      if (variable && is_store(instruction)) tagged_.add_edge(stored_value(instruction), variable);
      if (variable && is_load(instruction)) tagged_.add_edge(variable, instruction.id());
    } else if (instruction.type() && scalars_of(module_.type(instruction.type())) != 0 &&
               (moves_values(instruction) || passes_tags(instruction))) {
      for_each_id_operand(module_, instruction, [&](size_t i) {
        if (!variables_.is_own_memory(instruction.operand(i)))
          tagged_.add_edge(instruction.operand(i), instruction.id());
      });
    }
    const bool makes_undefined =
        instruction.is(spv::OpUndef) ||
        (instruction.is(spv::OpVectorShuffle) && std::ranges::count(instruction.operands(2), kNoComponent) != 0);
    if (makes_undefined && undefined_tag()) tagged_.add_source(instruction.id());
  }
}

// --- Values

std::optional<uint32_t> TagFlow::first_scalar(Type type, WordSpan indices) {
  uint32_t first = 0;
  for (const Word index : indices) {
    const std::optional<uint32_t> before = context_.sizes.scalars_before(type, index);
    if (!before) return std::nullopt;
    first += *before;
    type = type.child(index);
  }
  return first;
}

Tags TagFlow::selected(Builder& b, const Instruction& select) {
  const Id condition = select.operand(0);
  Tags tags = padded_tags_of(select.operand(1));
  const Tags others = padded_tags_of(select.operand(2));
  for (Word i = 0; i < std::min(tags.size(), others.size()); ++i) {
    if (tags[i] == others[i]) continue;
    const Id own_condition = b.type_of(condition).is_vector() ? b.extract(condition, i) : condition;
    tags[i] = b.select(own_condition, or_none(tags[i]), or_none(others[i]));
  }
  return after_select(b, select, std::move(tags));
}

Tags TagFlow::at_dynamic_index(Builder& b, const Instruction& instruction) {
  const bool inserts = instruction.is(spv::OpVectorInsertDynamic);
  const Id index = instruction.operand(inserts ? 2 : 1);
  Tags tags = padded_tags_of(instruction.operand(0));
  Id chosen = inserts ? padded_tags_of(instruction.operand(1)).at(0) : 0;
  for (Word i = 0; i < tags.size(); ++i) {
    const Id is_there = b.compare(spv::OpIEqual, index, b.splat(index, i));
    const Id tag = inserts ? b.select(is_there, or_none(chosen), or_none(tags[i]))
                           : b.select(is_there, or_none(tags[i]), or_none(chosen));
    (inserts ? tags[i] : chosen) = tag;
  }
  return inserts ? tags : Tags{chosen};
}

Tags TagFlow::moved(Builder& b, const Instruction& instruction) {
  const uint32_t count = scalars_of(module_.type(instruction.type()));
  Tags tags;
  switch (instruction.op()) {
    case spv::OpSelect: return selected(b, instruction);
    case spv::OpVectorExtractDynamic:
    case spv::OpVectorInsertDynamic: return at_dynamic_index(b, instruction);
    case spv::OpCompositeExtract: {
      const Tags whole = tags_of(instruction.operand(0));
      const std::optional<uint32_t> first =
          first_scalar(module_.type_of(instruction.operand(0)), instruction.operands(1));
      if (!first || uint64_t{*first} + count > whole.size()) return {};
      return {whole.begin() + *first, whole.begin() + *first + count};
    }
    case spv::OpCompositeInsert: {
      tags = padded_tags_of(instruction.operand(1));
      const Tags part = padded_tags_of(instruction.operand(0));
      const std::optional<uint32_t> first = first_scalar(module_.type(instruction.type()), instruction.operands(2));
      if (!first || uint64_t{*first} + part.size() > tags.size()) return {};
      std::ranges::copy(part, tags.begin() + *first);
      return tags;
    }
    case spv::OpVectorShuffle: {
      Tags both = padded_tags_of(instruction.operand(0));
      std::ranges::copy(padded_tags_of(instruction.operand(1)), std::back_inserter(both));
      for (const Word component : instruction.operands(2))
        tags.push_back(component < both.size() ? both[component] : undefined_tag());
      return tags;
    }
    default:
      for (const Id part : instruction.operands()) std::ranges::copy(padded_tags_of(part), std::back_inserter(tags));
      return tags;
  }
}

std::optional<Tags> TagFlow::move_across_subgroup(Builder& b, const Instruction& operation) {
  if (!operation.is(spv::OpGroupNonUniformBroadcast, spv::OpGroupNonUniformBroadcastFirst,
                    spv::OpGroupNonUniformShuffle, spv::OpGroupNonUniformShuffleXor, spv::OpGroupNonUniformShuffleUp,
                    spv::OpGroupNonUniformShuffleDown, spv::OpGroupNonUniformQuadBroadcast,
                    spv::OpGroupNonUniformQuadSwap, spv::OpGroupNonUniformRotateKHR)) {
    return std::nullopt;
  }
  Tags tags = tags_of(operation.operand(1));
  for (Id& tag : tags) {
    if (tag) tag = b.emit(operation.op(), tag_type_, {operation.operand(0), tag}, operation.operands(2));
  }
  return tags;
}

Tags TagFlow::begin_phi(Instruction& phi) {
  phis_.push_back(&phi);
  Tags tags(scalars_of(module_.type(phi.type())));
  for (Id& tag : tags) tag = module_.insert(phi, spv::OpPhi, tag_type_, phi.operands()).id();
  return tags;
}

void TagFlow::finish_phis() {
  for (const Instruction* phi : std::exchange(phis_, {})) {
    const Tags own = tags_of(phi->id());
    for (size_t source = 0; source < phi->operand_count(); source += 2) {
      Tags tags = tags_of(phi->operand(source));
      tags.resize(own.size());
      for (size_t i = 0; i < own.size(); ++i) module_.definition(own[i]).set_operand(source, or_none(tags[i]));
    }
  }
}

// --- Calls

void TagFlow::send(Builder& b, Id owner, const Tags& tags, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i)
    b.store(b.access_chain(mailbox(owner, count), {b.u32(i)}), or_none(i < tags.size() ? tags[i] : 0));
}

Tags TagFlow::receive(Builder& b, Id owner, uint32_t count) {
  Tags tags(count);
  for (uint32_t i = 0; i < count; ++i) tags[i] = b.load(b.access_chain(mailbox(owner, count), {b.u32(i)}));
  return tags;
}

// Shaders cannot recurse, so the tags of a function's parameters and result can be in private variables.
void TagFlow::instrument_call(Instruction& call) {
  const TrackedVariables::Body* callee = variables_.body_of(call.operand(0));
  if (!callee) return;
  Builder b{module_, before(call)}, next{module_, after(call)};
  for (size_t i = 0; i < std::min(callee->parameters.size(), call.operand_count() - 1); ++i) {
    const Id argument = call.operand(i + 1), parameter = callee->parameters[i]->id();
    if (!tagged_.contains(parameter)) continue;
    if (const Id variable = variables_.variable_of(argument)) {
      b.store(shadow_of(parameter), b.load(shadow_of(variable)));
      next.store(shadow_of(variable), next.load(shadow_of(parameter)));
    } else {
      send(b, parameter, tags_of(argument), scalars_of(module_.type_of(parameter)));
    }
  }
  if (tagged_.contains(call.id()))
    tags_[call.id()] = receive(next, call.operand(0), scalars_of(module_.type(call.type())));
}

void TagFlow::instrument(Instruction& instruction) {
  visit(instruction);
  if (instruction.is(spv::OpFunctionCall)) return instrument_call(instruction);
  if (instruction.is(spv::OpReturnValue) && tagged_.contains(function_->id())) {
    Builder b{module_, before(instruction)};
    return send(b, function_->id(), tags_of(instruction.operand(0)),
                scalars_of(module_.type(function_->declaration->type())));
  }
  const uint32_t count =
      instruction.type() && tagged_.contains(instruction.id()) ? scalars_of(module_.type(instruction.type())) : 0;
  if (count == 0) return;
  module_.budget().spend(count * Budget::kLookUp);
  Builder b{module_, instruction.is(spv::OpFunctionParameter) ? start_of(*function_) : after(instruction)};
  Tags tags;
  if (instruction.is(spv::OpFunctionParameter)) {
    tags = receive(b, instruction.id(), count);
  } else if (instruction.is(spv::OpPhi)) {
    tags = begin_phi(instruction);
  } else if (instruction.is(spv::OpUndef)) {
    tags.resize(count, undefined_tag());
  } else if (is_load(instruction)) {
    tags = load(b, instruction);
  } else {
    tags = moves_values(instruction) ? moved(b, instruction) : compute(b, instruction);
  }
  if (tags.size() == count && std::ranges::any_of(tags, std::identity{})) tags_[instruction.id()] = std::move(tags);
}

}  // namespace spvguard::checks
