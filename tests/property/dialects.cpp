// Edits glslang's output, with one edit for each trait that is a way of spelling.
#include "tests/property/dialects.h"

#include <algorithm>
#include <set>
#include <spirv-tools/linker.hpp>
#include <stdexcept>

#include "tests/property/draft.h"
#include "tests/support/checker/capabilities.h"
#include "tests/support/spirv.h"

namespace spvguard::property {
namespace {

bool is_integer(const Instruction& type, Word width) { return type.is(spv::OpTypeInt) && type.operand(0) == width; }

// The value that this one is a conversion of, through any number of them. `widening` gets the one that widens.
Id before_conversions(const ParsedModule& module, Id value, const Instruction*& widening) {
  for (; module[value].is(spv::OpUConvert, spv::OpSConvert, spv::OpBitcast); value = module[value].operand(0)) {
    const Instruction& conversion = module[value];
    const bool widens = module[conversion.type].operand(0) > module.type_of(conversion.operand(0)).operand(0);
    if (widens && widening) break;
    if (widens) widening = &conversion;
  }
  return value;
}

// glslang widens an index first. Here a signed and an unsigned one differ in nothing but the type of a sum.
//
//     a[uint(uint8_t(x))], a[int(int8_t(x))]    becomes    n = uint8_t(x), a[OpIAdd %uchar n 0], a[OpIAdd %char n 0]
void narrow_indices(Draft& draft, Random&) {
  const ParsedModule& old = draft.old;
  std::map<std::pair<Id, Word>, Id> narrowed;  // By the value, or the variable that holds it, and the width.
  std::map<Id, Id> sources;                    // The first load of a variable stands for those up to the next store.
  draft.edit([&](Instruction& made) {
    if (made.is(spv::OpLabel)) narrowed.clear();
    if (made.is(spv::OpLabel, spv::OpStore, spv::OpFunctionCall)) {
      std::erase_if(sources, [&](const auto& entry) { return old[entry.first].is(spv::OpVariable); });
    }
    if (made.is(spv::OpLoad) && old[made.operand(0)].is(spv::OpVariable)) {
      sources[made.id] = sources.try_emplace(made.operand(0), made.id).first->second;
    }
    for (size_t place = 1; made.is(spv::OpAccessChain) && place < made.operands.size(); ++place) {
      const Instruction* widening = nullptr;
      const Id value = before_conversions(old, made.operands[place], widening);
      if (!widening || !is_integer(old.type_of(value), 32)) continue;
      const Word width = old.type_of(widening->operand(0)).operand(0);
      const Id bits_type = draft.integer_type(width, false);
      Id& bits = narrowed[{sources.contains(value) ? sources[value] : value, width}];
      if (!bits) bits = draft.emit(spv::OpUConvert, bits_type, {value});
      const Id type = draft.integer_type(width, widening->is(spv::OpSConvert));
      made.operands[place] = draft.emit(spv::OpIAdd, type, {bits, draft.declare(spv::OpConstant, bits_type, {0})});
    }
  });
}

// Most instructions take and give integers of either signedness. Some indices become 64 bits wide.
void mix_signedness(Draft& draft, Random& random) {
  const ParsedModule& old = draft.old;
  const auto other_type = [&](Id value) { return draft.integer_type(32, old.type_of(value).operand(1) == 0); };
  const auto respell_operand = [&](Id& value) {
    if (!old[value].function || !is_integer(old.type_of(value), 32) || old.has(value, spv::DecorationNonUniform))
      return;
    if (old[value].is(spv::OpBitcast) && is_integer(old.type_of(old[value].operand(0)), 32)) {
      value = old[value].operand(0);
    } else if (random.percent(20)) {
      value = draft.emit(spv::OpBitcast, other_type(value), {value});
    }
  };
  draft.edit([&](Instruction& made) {
    const bool is_arithmetic = made.is(spv::OpIAdd, spv::OpISub, spv::OpIMul, spv::OpSDiv, spv::OpSMod) ||
                               made.is_between(spv::OpShiftRightLogical, spv::OpBitwiseAnd);
    if (is_arithmetic || made.is_between(spv::OpIEqual, spv::OpSLessThanEqual)) {
      std::ranges::for_each(made.operands, respell_operand);
    }
    if (is_arithmetic && is_integer(old[made.type], 32) && random.percent(40)) {
      made.operands = {draft.emit(static_cast<spv::Op>(made.op), other_type(made.id), made.operands)};
      made.op = spv::OpBitcast;
    }
    // The first index may choose a descriptor.
    for (size_t place = 2; made.is(spv::OpAccessChain) && place < made.operands.size(); ++place) {
      Id& index = made.operands[place];
      if (!old[index].function || !is_integer(old.type_of(index), 32)) continue;
      if (random.percent(90)) {
        respell_operand(index);
      } else {
        index = draft.emit(spv::OpSConvert, draft.integer_type(64, true), {index});
      }
    }
  });
}

bool is_non_uniform_chain(const ParsedModule& module, Id pointer) {
  const Instruction& chain = module[pointer];
  if (!chain.is(spv::OpAccessChain) || module.storage_class(pointer) == spv::StorageClassUniformConstant) return false;
  const auto is_marked = [&](Id id) { return module.has(id, spv::DecorationNonUniform); };
  return is_marked(pointer) || std::ranges::any_of(chain.operands, is_marked) ||
         is_non_uniform_chain(module, chain.operand(0));
}

// Accesses go through a copy of their pointer. For a buffer, only that copy says NonUniform, which is all that SPIR-V
// asks.
void copy_pointers(Draft& draft, Random& random) {
  const ParsedModule& old = draft.old;
  std::set<Id> unmarked;
  for (const Instruction& chain : old.instructions()) {
    if (!chain.is(spv::OpAccessChain) || !is_non_uniform_chain(old, chain.id)) continue;
    unmarked.insert(chain.id);
    unmarked.insert(chain.operands.begin(), chain.operands.end());
  }
  draft.edit([&](Instruction& made) {
    if (made.is(spv::OpDecorate) && made.operand(1) == spv::DecorationNonUniform &&
        unmarked.contains(made.operand(0))) {
      made.op = spv::OpNop;
    }
    if (!made.is(spv::OpLoad, spv::OpStore) && !made.is_atomic()) return;
    Id& pointer = made.operands[0];
    const Id type = old[pointer].type;
    const bool is_marked = is_non_uniform_chain(old, pointer) || old.has(pointer, spv::DecorationNonUniform);
    if (!is_marked && !random.percent(old[pointer].is(spv::OpVariable) ? 5 : 50)) return;
    for (Word left = random.between(1, 2); left > 0; --left) pointer = draft.emit(spv::OpCopyObject, type, {pointer});
    if (is_marked) draft.annotate({.op = spv::OpDecorate, .operands = {pointer, spv::DecorationNonUniform}});
  });
}

// Decorations come from groups. Some targets also keep theirs, which a group is allowed to repeat.
void group_decorations(Draft& draft, Random& random) {
  const std::set<Word> kinds{spv::DecorationArrayStride, spv::DecorationOffset,     spv::DecorationDescriptorSet,
                             spv::DecorationBinding,     spv::DecorationNonUniform, spv::DecorationBlock};
  std::map<Words, Id> groups;
  draft.edit([&](Instruction& made) {
    if (!made.is(spv::OpDecorate, spv::OpMemberDecorate)) return;
    const auto split = made.operands.begin() + (made.is(spv::OpDecorate) ? 1 : 2);
    Words target(made.operands.begin(), split), decoration(split, made.operands.end());
    if (!kinds.contains(decoration[0]) || random.percent(30)) return;
    Id& group = groups[decoration];
    if (!group) {
      decoration.insert(decoration.begin(), group = draft.new_id());
      draft.annotate({.op = spv::OpDecorate, .operands = decoration});
      draft.annotate({.op = spv::OpDecorationGroup, .id = group});
    }
    target.insert(target.begin(), group);
    draft.annotate(
        {.op = made.is(spv::OpDecorate) ? spv::OpGroupDecorate : spv::OpGroupMemberDecorate, .operands = target});
    if (random.percent(75)) made.op = spv::OpNop;
  });
}

// Every device has DerivativeControl, which implies Shader.
void drop_implied_capabilities(Draft& draft, Random&) {
  Words declared{spv::CapabilityDerivativeControl};
  draft.emit({.op = spv::OpCapability, .operands = declared});
  for (const Instruction& each : draft.old.instructions()) {
    if (each.is(spv::OpCapability)) declared.push_back(each.operand(0));
  }
  draft.edit([&](Instruction& made) {
    const auto implies_it = [&](Word other) {
      return other != made.operand(0) && test::checker::implies(other, made.operand(0));
    };
    if (made.is(spv::OpCapability) && std::ranges::any_of(declared, implies_it)) made.op = spv::OpNop;
  });
}

// Links a shader of one invocation in front. Mesa takes the last WorkgroupSize constant, so `main` keeps its size
// there.
Words link_with_another(const Words& module, const std::string& target) {
  const ParsedModule parsed(module);
  const bool has_size = std::ranges::any_of(parsed.instructions(), [&](const Instruction& each) {
    return each.id && parsed.decoration(each.id, spv::DecorationBuiltIn) == Word{spv::BuiltInWorkgroupSize};
  });
  // If it were the only such constant, it would set the size of `main` too.
  const std::string size_decoration = has_size ? "OpDecorate %size BuiltIn WorkgroupSize" : "";
  const Words other = test::assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %other "other" %own
    OpExecutionMode %other LocalSize 1 1 1
    OpDecorate %own BuiltIn LocalInvocationIndex
    )" + size_decoration + R"(
    %void = OpTypeVoid
    %Other = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %one = OpConstant %uint 1
    %size = OpConstantComposite %uvec3 %one %one %one
    %Input = OpTypePointer Input %uint
    %VectorPointer = OpTypePointer Function %uvec3
    %Pointer = OpTypePointer Function %uint
    %own = OpVariable %Input Input
    %other = OpFunction %void None %Other
    %entry = OpLabel
    %vector = OpVariable %VectorPointer Function
    %index = OpLoad %uint %own
    %component = OpAccessChain %Pointer %vector %index
    OpStore %component %one
    OpReturn
    OpFunctionEnd)",
                                     target);
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  std::string messages;
  context.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* message) { messages += message; });
  Words linked;
  if (spvtools::Link(context, {other, module}, &linked) != SPV_SUCCESS) throw std::runtime_error(messages);

  // spirv-link 2023 renumbers the ids everywhere but in OpLine, and merges types that OpCopyLogical needs apart.
  Draft draft(linked);
  Id file = 0;
  draft.edit([&](Instruction& made) {
    if (made.is(spv::OpString)) file = made.id;
    if (made.is(spv::OpLine)) made.operands[0] = file;
    if (made.is(spv::OpCopyLogical) && draft.old[made.operand(0)].type == made.type) made.op = spv::OpCopyObject;
  });
  return draft.finish();
}

}  // namespace

Words respell(const Words& module, const std::string& target, Traits& traits, Random& random) {
  Words words = module;
  const auto apply = [&](Trait trait, void (*change)(Draft&, Random&)) {
    if (!traits.has(trait)) return;
    Draft draft(words);
    change(draft, random);
    Words changed = draft.finish();
    traits.set(trait, changed != words);
    words = std::move(changed);
  };
  if (traits.has(Trait::Linked)) words = link_with_another(words, target);
  apply(Trait::NarrowIndices, narrow_indices);
  apply(Trait::MixedSignedness, mix_signedness);
  apply(Trait::PointerCopies, copy_pointers);
  apply(Trait::DecorationGroups, group_decorations);
  apply(Trait::ImpliedCapabilities, drop_implied_capabilities);
  return words;
}

}  // namespace spvguard::property
