// Makes a seed's traits, program and inputs.
#include "tests/property/trial.h"

#include <algorithm>
#include <set>

#include "tests/property/generator.h"

namespace spvguard::property {
namespace {

// The first inputs have small numbers and long arrays.
constexpr int kCalmInputs = 6;
constexpr Word kCalmLength = 24;
// A robust device may round a uniform buffer's range up to as many.
constexpr Word kRobustUniformWords = 64;
constexpr Word kCanary = 0xca9a0000;

// An index near one whose byte offset into a runtime array is 2^31, 2^32 or a multiple of that.
Word wrapping_index(const Program& program, Random& random) {
  Words strides;
  for (const Variable& variable : program.variables) {
    const Type* array = variable.type->runtime_array();
    if (array && !variable.is_image()) strides.push_back(array->parts[0]->words() * sizeof(Word));
  }
  const uint64_t offset = uint64_t{random.pick({1U, 2U, 2U, 2U, 4U, 6U})} << 31;
  return random.near(static_cast<Word>(offset / random.pick(strides)), random.pick({1U, 3U, 10U}));
}

Word boundary_value(const Program& program, Random& random, const Words& lengths) {
  const Word choice = random.below(100);
  if (choice < 42) return random.below(11);
  if (choice < 58) return random.pick(lengths) + 1 - random.below(10);
  if (choice < 70) return ~random.below(random.pick({2U, 10U}));
  if (choice < 80) return wrapping_index(program, random);
  return choice < 94 ? random.edge() : random.word();
}

// The words in a buffer's range or an image. The length of its runtime array goes into `lengths`.
Word pick_size(const Program& program, const Variable& variable, Random& random, bool calm, Words& lengths) {
  const Word size = variable.resource()->words();
  if (&variable == program.constants) return (size / kRobustUniformWords + 1) * kRobustUniformWords;
  const Type* array = variable.resource()->runtime_array();
  if (!array) return size;
  const Word stride = array->parts[0]->words();
  // lavapipe compiles a shader again for an image whose size is a power of two.
  if (variable.is_image()) return stride * lengths.emplace_back(calm ? kCalmLength : random.pick({3U, 5U, 6U, 7U}));
  lengths.push_back(calm ? kCalmLength : random.pick({0U, 1U, random.below(12), random.below(20), kCalmLength}));
  // A part of an element at the end is no element, though a driver that checks bytes would let it be read. Vulkan has
  // no empty range.
  return std::max(size + lengths.back() * stride + random.below(stride), 1U);
}

Input make_input(const Program& program, Random& random, bool calm) {
  Input input;
  Words lengths;
  for (const Variable& variable : program.variables) {
    const bool is_table = &variable == program.table || &variable == program.bytes;
    for (Word descriptor = 0; variable.has_descriptor() && descriptor < variable.descriptors(); ++descriptor) {
      Words& words = input.buffers[{variable.number, descriptor}];
      words.resize(pick_size(program, variable, random, calm, lengths));
      for (Word& word : words) word = is_table || (!calm && random.percent(40)) ? random.word() : random.between(1, 15);
      for (Word i = 0; i < kCanaryWords; ++i) words.push_back(kCanary + i);
    }
  }
  const Word invocations = program.invocations();
  input.arguments = {random.pick({0U, invocations - 1, random.below(invocations)}),
                     calm ? 0 : random.pick({0U, 1U, 1U << 30})};
  while (input.arguments.size() < program.arguments->type->words()) {
    input.arguments.push_back(calm ? random.below(6) : boundary_value(program, random, lengths));
  }
  return input;
}

// The model points into a tree that is ours to change.
Expression& index_of(const Expression* place) { return const_cast<Expression&>(place->operands[1]); }

// Gives each index that a calm input takes out of bounds a limit that holds where the slack is zero. The analysis
// cannot know the slack, so the access keeps its check.
void tame(Trial& trial) {
  const Expression slack = member(whole(trial.program.arguments), kSlack);
  for (int number = 0; number < kCalmInputs;) {
    const std::optional<Prediction> prediction = predict(trial.program, trial.inputs[number], Policy::Zero);
    if (!prediction || !prediction->strayed) {
      ++number;
      continue;
    }
    const Expression* place = std::ranges::find(prediction->indexings, true, &Indexing::strayed)->place;
    const Type& array = *place->operands[0].type;
    const Word length = array.sizing == Sizing::Runtime ? kCalmLength : array.length;
    index_of(place) = binary(Op::Min, cast(&kUint, index_of(place)), binary(Op::Add, slack, length - 1));
    number = 0;
  }
}

// Moves each probe's index so that the highest or the lowest value that it takes is just outside the table, or just
// inside. An analysis that is wrong by one about that value then proves a check that fails.
void aim_probes(Trial& trial, Random& random) {
  std::vector<const Expression*> probes;
  std::map<const Expression*, std::set<int64_t>> distances;
  std::map<const Expression*, Word> firsts;
  for (const Input& input : trial.inputs) {
    const std::optional<Prediction> prediction = predict(trial.program, input, Policy::Zero);
    if (!prediction) continue;
    for (const Indexing& each : prediction->indexings) {
      if (each.place->variable != trial.program.table) continue;
      const auto [first, is_new] = firsts.try_emplace(each.place, each.index);
      if (is_new) probes.push_back(each.place);
      distances[each.place].insert(static_cast<int32_t>(each.index - first->second));
    }
  }
  for (const Expression* probe : probes) {
    const int64_t least = *distances[probe].begin(), most = *distances[probe].rbegin();
    const Word low = firsts[probe] + static_cast<Word>(least), high = firsts[probe] + static_cast<Word>(most);
    const Word outside = random.percent(80);
    index_of(probe).operands[1].value = most - least >= kTableLength ? random.pick({0U, kTableLength / 2})
                                        : random.percent(50)         ? kTableLength - 1 + outside - high
                                                                     : 0 - outside - low;
  }
}

// Each trait is in `share` of every `period` seeds, so that a few seeds have them all. Which ones is left to chance.
Traits pick_traits(uint64_t seed, const Traits& possible) {
  Traits traits;
  const auto pick = [&](Trait trait, Word share, Word period) {
    const Word turn = Random(seed / period * kTraitNames.size() + static_cast<size_t>(trait)).below(period);
    traits.set(trait, possible.has(trait) && (seed + turn) % period < share);
  };
  pick(Trait::BufferArray, 1, 2);
  pick(Trait::Image, 1, 3);
  pick(Trait::Crowd, 1, 3);
  pick(Trait::LongCopy, 1, 6);
  pick(Trait::NarrowIndices, 1, 4);
  pick(Trait::Robust, 1, 4);
  pick(Trait::DeviceGuards, 1, 2);
  pick(Trait::HarmlessOverreads, 1, 3);
  pick(Trait::Specialized, 1, 2);
  pick(Trait::MixedSignedness, 1, 3);
  pick(Trait::PointerCopies, 1, 3);
  pick(Trait::Linked, 1, 4);
  pick(Trait::DecorationGroups, 1, 3);
  pick(Trait::ImpliedCapabilities, 1, 2);
  traits.set(Trait::ImageArray, possible.has(Trait::ImageArray) && traits.has(Trait::Image) && seed / 3 % 2 == 0);
  if (traits.has(Trait::BufferArray) || traits.has(Trait::ImageArray)) pick(Trait::NonUniform, 3, 4);
  if (traits.has(Trait::NonUniform)) pick(Trait::CountConstants, 1, 2);
  return traits;
}

}  // namespace

Traits possible_traits(const Recipe& recipe, const Abilities& abilities) {
  Traits traits;
  for (const Trait trait : kTraits) traits.set(trait);
  traits.set(Trait::Crowd, recipe.has_crowds);
  traits.set(Trait::ImageArray, abilities.image_arrays);
  traits.set(Trait::NonUniform, abilities.non_uniform);
  traits.set(Trait::CountConstants, abilities.non_uniform);
  traits.set(Trait::Robust, abilities.robustness);
  traits.set(Trait::DeviceGuards, abilities.robustness);
  return traits;
}

Trial make_trial(uint64_t seed, const Recipe& recipe, const Abilities& abilities) {
  Random random(seed);
  const Traits traits = pick_traits(seed, possible_traits(recipe, abilities));
  Trial trial{seed, generate_program(random, recipe.statements, traits), {}, {}, abilities};
  const int inputs = traits.has(Trait::Crowd) ? recipe.inputs / 2 : recipe.inputs;
  for (int i = 0; i < inputs; ++i) trial.inputs.push_back(make_input(trial.program, random, i < kCalmInputs));
  aim_probes(trial, random);
  if (random.percent(recipe.tamed_percent)) tame(trial);
  trial.build = {random.pick({"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.2"}),
                 static_cast<DebugInformation>(seed / 2 % 3), seed % 2 == 1};
  // glslang 12 describes an array of such a length in a way that the validator refuses, and spirv-link 2023 misplaces
  // such descriptions.
  const std::deque<Type>& types = trial.program.types;
  if (std::ranges::count(types, Sizing::SpecConstant, &Type::sizing) != 0 || traits.has(Trait::Linked)) {
    trial.build.debug = std::min(trial.build.debug, DebugInformation::Lines);
  }
  return trial;
}

std::string describe(const Build& build) {
  constexpr std::array kFlags{"", " -g", " -gV"};
  return "glslang --target-env " + build.target + kFlags[static_cast<size_t>(build.debug)] +
         (build.optimize ? ", then spirv-opt -O" : "");
}

std::string describe(const Traits& traits) {
  std::string text;
  for (const Trait trait : kTraits) {
    if (traits.has(trait)) text += (text.empty() ? "" : ", ") + std::string(name(trait));
  }
  return text.empty() ? "no traits" : text;
}

std::string describe(const Program& program, const Input& input) {
  std::string text = "args";
  for (const Word word : input.arguments) text += " " + std::to_string(static_cast<int32_t>(word));
  for (const auto& [key, words] : input.buffers) {
    const Variable& variable = program.variables[key.first];
    if (!variable.type->runtime_array()) continue;
    text += ", " + std::to_string(runtime_length(variable, words.size())) + " elements in " + variable.name;
  }
  return text;
}

}  // namespace spvguard::property
