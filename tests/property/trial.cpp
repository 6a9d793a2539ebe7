#include "tests/property/trial.h"

#include <algorithm>
#include <set>

#include "tests/property/generator.h"

namespace spvguard::property {
namespace {

// The first inputs have small numbers and long arrays.
constexpr int kCalmInputs = 4;
constexpr Word kCalmLength = 24;
constexpr Word kCanary = 0xca9a0000;

Word boundary_value(Random& random, const Words& lengths) {
  const Word choice = random.below(100);
  if (choice < 45) return random.below(11);
  if (choice < 62) return random.pick(lengths) + 1 - random.below(10);
  if (choice < 72) return ~random.below(9);
  return choice < 92 ? random.edge() : random.word();
}

Input make_input(const Program& program, Random& random, bool calm) {
  Input input;
  Words lengths;
  for (const Variable& buffer : program.variables) {
    if (!buffer.is_buffer()) continue;
    Word size = buffer.type->words();
    if (const Type* array = buffer.type->runtime_array()) {
      lengths.push_back(calm ? kCalmLength : random.pick({0U, 1U, random.below(12), random.below(20), kCalmLength}));
      // A part of an element at the end is no element, though a driver that checks bytes would let it be read.
      const Word stride = array->parts[0]->words();
      size += lengths.back() * stride + random.below(stride);
    }
    Words& words = input.buffers[buffer.number];
    for (Word i = 0; i < size; ++i) {
      const bool is_distinct = &buffer == program.table || (!calm && random.percent(40));
      words.push_back(is_distinct ? random.word() : random.between(1, 15));
    }
    for (Word i = 0; i < kCanaryWords; ++i) words.push_back(kCanary + i);
  }
  const auto& [x, y, z] = program.workgroup_size;
  const Word invocations = x * y * z;
  input.arguments = {random.pick({0U, invocations - 1, random.below(invocations)}),
                     calm ? 0 : random.pick({0U, 1U, 1U << 30})};
  while (input.arguments.size() < program.arguments->type->words()) {
    input.arguments.push_back(calm ? random.below(6) : boundary_value(random, lengths));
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

}  // namespace

Trial make_trial(uint64_t seed, const Recipe& recipe) {
  Random random(seed);
  Trial trial{seed, generate_program(random, recipe.statements)};
  for (int i = 0; i < recipe.inputs; ++i) trial.inputs.push_back(make_input(trial.program, random, i < kCalmInputs));
  aim_probes(trial, random);
  if (random.percent(recipe.tamed_percent)) tame(trial);
  trial.build = {random.pick({"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.2"}),
                 static_cast<DebugInformation>(seed / 2 % 3), seed % 2 == 1};
  // glslang 12 describes an array of such a length in a way that the validator refuses.
  const std::deque<Type>& types = trial.program.types;
  if (std::ranges::count(types, Sizing::SpecConstant, &Type::sizing) != 0) {
    trial.build.debug = std::min(trial.build.debug, DebugInformation::Lines);
  }
  return trial;
}

std::string describe(const Build& build) {
  constexpr std::array kFlags{"", " -g", " -gV"};
  return "glslang --target-env " + build.target + kFlags[static_cast<size_t>(build.debug)] +
         (build.optimize ? ", then spirv-opt -O" : "");
}

std::string describe(const Program& program, const Input& input) {
  std::string text = "args";
  for (const Word word : input.arguments) text += " " + std::to_string(static_cast<int32_t>(word));
  for (const auto& [binding, words] : input.buffers) {
    const Variable& buffer = program.variables[binding];
    if (const Type* array = buffer.type->runtime_array()) {
      const size_t length = (words.size() - kCanaryWords - buffer.type->words()) / array->parts[0]->words();
      text += ", " + std::to_string(length) + " elements in " + buffer.name;
    }
  }
  return text;
}

}  // namespace spvguard::property
