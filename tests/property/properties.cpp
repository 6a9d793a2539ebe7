// Compiles, rewrites and runs a trial, and compares each result with the model.
#include "tests/property/properties.h"

#include <spvguard/rewrite.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <sstream>

#include "cli/test/child.h"
#include "cli/test/format/shader.h"
#include "tests/property/dialects.h"
#include "tests/property/dispatch.h"
#include "tests/property/glsl.h"
#include "tests/property/mixed_access.h"
#include "tests/support/checker/capabilities.h"
#include "tests/support/checker/checker.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::property {
namespace {

using std::to_string;

constexpr double kSecondsForTrial = 120;
constexpr std::string_view kStepMark = "property step: ";

void expect_none(const std::string& complaint) {
  if (!complaint.empty()) throw std::runtime_error(complaint);
}

Words compile(const std::string& flags, const std::string& source, const std::string& target) {
  runner::Directive name("shader", 0, "target " + target);
  const runner::ShaderSource section({{"shader", 0, "compute " + flags}, source});
  return runner::compile_shader("shader", nullptr, section, {}, runner::read_target(name)).code;
}

// By the first word of an OpLoopMerge with no parameters.
size_t loop_count(WordSpan module) { return std::ranges::count(module, Word{4} << 16 | spv::OpLoopMerge); }

bool branches(const Expression& expression) {
  return expression.op == Op::Conditional || std::ranges::any_of(expression.operands, branches);
}

struct Run {
  const Input* input;
  Prediction prediction;
};

// spirv-opt takes a variable apart, and is free to do anything with a bad index that it finds to be a constant. An
// index that is ever seen to change is not one.
void drop_foldable(std::vector<Run>& runs) {
  std::map<std::pair<const Expression*, size_t>, std::set<Word>> values;
  for (const Run& run : runs) {
    for (const Indexing& each : run.prediction.indexings) values[{each.place, each.call_path}].insert(each.index);
  }
  std::erase_if(runs, [&](const Run& run) {
    return std::ranges::any_of(run.prediction.indexings, [&](const Indexing& each) {
      return each.strayed && each.place->variable->space >= Space::Private &&
             values[{each.place, each.call_path}].size() == 1;
    });
  });
}

std::string difference(const Program& program, const Buffers& expected, const Buffers& actual) {
  for (const auto& [key, words] : expected) {
    const auto [wanted, found] = std::ranges::mismatch(words, actual.at(key));
    if (wanted == words.end()) continue;
    const Variable& variable = program.variables[key.first];
    const std::string name = variable.name + (variable.is_descriptor_array() ? "[" + to_string(key.second) + "]" : "");
    return (words.end() - wanted <= kCanaryWords ? "the canary in word " : "word ") +
           to_string(wanted - words.begin()) + " of " + name + " is " + to_string(*found) + " and not " +
           to_string(*wanted);
  }
  return "";
}

// Lives in the child. A complaint is an exception.
class Judge {
 public:
  Judge(const Trial& trial, std::vector<std::string>& tally)
      : trial_(trial), program_(trial.program), source_(to_glsl(program_)), tally_(tally) {}

  void check_code() {
    build({trial_.build.target, DebugInformation::Lines, trial_.build.optimize});
    const Policy policy = trial_.seed / 2 % 2 == 0 ? Policy::Zero : Policy::Clamp;
    begin(Blame::Rewrite, "rewriting");
    rewrite_module(options_for(policy));
    count_traits();
    begin(Blame::Rewrite, "comparing the proofs with the model");
    const Rewritten verified = rewrite_checked(options_for(policy, [](uint32_t) { return 0x1000; }));
    std::set<std::pair<uint32_t, std::string>> guarded;
    for (const Site& site : verified.sites) {
      if (!site.proven) guarded.emplace(site.line, site.variable);
    }
    for (const Run& run : runs_under(policy)) {
      for (const Indexing& each : run.prediction.indexings) {
        if (!each.strayed || !keeps_its_line(each) || has_no_length(each)) continue;
        const uint32_t line = source_.lines.at(each.statement);
        if (guarded.contains({line, each.place->variable->name})) continue;
        expect_none("line " + to_string(line) + " has no check on " + each.place->variable->name +
                    ", but its index is " + to_string(each.index) + " with " + describe(program_, *run.input));
      }
    }
  }

  void check_results(bool guards) {
    Build for_device = trial_.build;
    if (lacks_chosen_lengths()) for_device.target = "vulkan1.1";
    build(for_device);
    const bool by_device = guards && program_.traits.has(Trait::DeviceGuards);
    std::vector<Run> in_bounds = runs_under(Policy::Zero, by_device);
    std::erase_if(in_bounds, [](const Run& run) { return run.prediction.strayed || run.prediction.needs_widening; });
    begin(Blame::Tools, "running the original");
    compare(in_bounds, [&](const SlotAllocator&) {
      Rewritten original;
      original.words = module_;
      return original;
    });

    for (const Policy policy : {Policy::Zero, Policy::Clamp}) {
      begin(Blame::Rewrite, "running under " + std::string(name(policy)));
      const Rewritten output = rewrite_module(options_for(guards ? policy : Policy::Off));
      compare(runs_under(policy, by_device && policy == Policy::Zero),
              [&](const SlotAllocator&) { return Rewritten(output); });
    }
    count_traits();
    if (guards) check_findings(trial_.seed / 6 % 2 == 0 ? Policy::Zero : Policy::Clamp);
  }

 private:
  // The parent reads this from the log, which outlives a crash.
  static void begin(Blame blame, const std::string& step) {
    std::cerr << kStepMark << static_cast<int>(blame) << step << '\n';
  }

  void count(const std::string& what, size_t number) { tally_.insert(tally_.end(), {what, to_string(number)}); }

  Words compile_as(const Build& build) const {
    if (build.debug != DebugInformation::NonSemantic) {
      const std::string flags = build.debug == DebugInformation::None ? "" : "debug";
      return compile(flags + (build.optimize ? " optimize" : ""), source_.text, build.target);
    }
    const Words module = test::compile_glsl("#version 460\n#line 1\n" + source_.text, "comp", build.target, "-gV");
    return build.optimize ? compile("spirv optimize", test::disassemble(module), build.target) : module;
  }

  void build(const Build& build) {
    try {
      begin(Blame::Tools, "compiling");
      module_ = compile_as(build);
      expect_none(test::validation_error(module_));
    } catch (const std::exception&) {
      begin(Blame::SetUp, "compiling");
      compile_as({build.target});
      begin(Blame::Tools, "optimizing and adding debug information");
      throw;
    }

    begin(Blame::SetUp, "respelling");
    Random random(trial_.seed);
    had_ = program_.traits;
    module_ = respell(module_, build.target, had_, random);
    if (const char* path = std::getenv("SPVGUARD_PROPERTY_MODULE")) test::write_file(path, test::as_bytes(module_));
    expect_none(test::validation_error(module_));
    // These count only once they have made a difference to a rewrite.
    for (const Trait trait :
         {Trait::DeviceGuards, Trait::HarmlessOverreads, Trait::Specialized, Trait::CountConstants}) {
      had_.set(trait, false);
    }
  }

  void count_traits() {
    for (const Trait trait : kTraits) count(tally_name(trait), had_.has(trait));
    count(had_.has(Trait::Robust) ? kGuardedByRobustApplication : kGuardedByDeviceAlone, had_.has(Trait::DeviceGuards));
  }

  // What the layer would ask for on the trial's device. With `allocate`, it also verifies the proofs.
  Options options_for(Policy policy, const SlotAllocator& allocate = nullptr) const {
    const bool is_robust = program_.traits.has(Trait::Robust);
    Options options{.bounds = Policies(policy),
                    .left_to_driver = {is_robust, is_robust, is_robust, is_robust},
                    .descriptor_indexing = true,
                    .array_length_ignores_non_uniform = trial_.abilities.is_software,
                    .allocate_slots = allocate,
                    .verify_proofs = allocate != nullptr,
                    .max_uniform_range = trial_.abilities.max_uniform_range};
    const bool guards = program_.traits.has(Trait::DeviceGuards);
    // Every size here is a multiple of 4, which is the most that a device may round to.
    options.device_guards = {.storage = guards,
                             .storage_rounding = trial_.seed % 3 == 0 ? 1U : 4U,
                             .uniform = guards,
                             .harmless_overreads = program_.traits.has(Trait::HarmlessOverreads)};
    if (program_.traits.has(Trait::Specialized)) {
      std::vector<SpecializationValue>& values = options.specialization.emplace();
      for (Word id = 0; id < kSpecIds; ++id) {
        if (program_.spec_constants[id].is_given()) values.push_back({id, program_.spec_constants[id].value});
      }
    }
    options.descriptor_counts_as_constants = program_.traits.has(Trait::CountConstants);
    for (const Variable& each : program_.variables) {
      if (!each.is_unsized || options.descriptor_counts_as_constants) continue;
      options.descriptor_counts.push_back({0, static_cast<Word>(each.number), each.descriptors()});
    }
    return options;
  }

  // A software driver gives the length of a non-uniformly chosen buffer only with the help of subgroup operations.
  bool lacks_chosen_lengths() const {
    return trial_.abilities.is_software && trial_.build.target == "vulkan1.0" && program_.bank &&
           program_.bank->is_non_uniform;
  }

  bool has_no_length(const Indexing& indexing) const {
    return lacks_chosen_lengths() && indexing.place->variable == program_.bank &&
           indexing.place->operands[0].type->sizing == Sizing::Runtime;
  }

  // Whether the access is sure to be in the module, as a load from this variable on this line.
  bool keeps_its_line(const Indexing& indexing) const {
    const Variable& variable = *indexing.place->variable;
    if (indexing.statement->action != Action::Observe || variable.qualifier == "const in") return false;
    // glslang 12 does not repeat a line's number in a new block.
    if (branches(indexing.statement->operands[0])) return false;
    if (!trial_.build.optimize) return true;
    const Expression* place = &indexing.statement->operands[0];
    while (place != indexing.place && (place->op == Op::Member || place->op == Op::Index)) place = &place->operands[0];
    return place == indexing.place && (variable.space == Space::Storage || variable.space == Space::Workgroup);
  }

  const std::vector<Run>& runs_under(Policy policy, bool by_device = false) {
    const auto [entry, is_new] = runs_.try_emplace({policy, by_device});
    std::vector<Run>& runs = entry->second;
    if (!is_new) return runs;
    for (const Input& input : trial_.inputs) {
      if (auto prediction = predict(program_, input, policy, by_device))
        runs.push_back({&input, std::move(*prediction)});
    }
    if (trial_.build.optimize) drop_foldable(runs);
    const auto strays = std::ranges::count_if(runs, [](const Run& run) { return run.prediction.strayed; });
    count("runs out of bounds", strays);
    count("runs in bounds", runs.size() - strays);
    count("inputs dropped", trial_.inputs.size() - runs.size());
    return runs;
  }

  // Every rewrite goes through here, and so through the validator and the checker.
  Rewritten rewrite_checked(const Options& options) const {
    Rewritten result = rewrite(module_, options);
    expect_none(test::rewrite_error(module_, options, result));
    if (!result.changed()) result.words = module_;
    return result;
  }

  Words words_under(const Options& options) const {
    Rewritten result = rewrite(module_, options);
    return result.changed() ? std::move(result.words) : Words(module_);
  }

  // The layer gives one output to all pipelines that agree on the constants in `specialization_ids`.
  void check_other_constants_do_not_matter(Options options, const Rewritten& result) const {
    Random random(trial_.seed);
    std::vector<SpecializationValue>& values = options.specialization.emplace();
    for (Word id = 0; id < kSpecIds; ++id) {
      const bool matters = std::ranges::binary_search(result.specialization_ids, id);
      values.push_back({id, program_.spec_constants[id].value + (matters ? 0 : random.pick({1U, 2U, 200U}))});
    }
    if (words_under(options) != result.words)
      expect_none("the output depends on a constant that is not in specialization_ids");
  }

  void check_pipeline_options(const Options& options, const Rewritten& result) {
    if (options.specialization) {
      check_other_constants_do_not_matter(options, result);
      if (!result.specialization_ids.empty()) had_.set(Trait::Specialized);
    }
    if (options.device_guards.harmless_overreads) {
      Options without = options;
      without.device_guards.harmless_overreads = false;
      if (words_under(without) != result.words) had_.set(Trait::HarmlessOverreads);
    }
    if (result.summary.by_device != 0) {
      if (!options.device_guards.storage && !options.device_guards.uniform)
        expect_none("an access is left to a device that guards nothing");
      had_.set(Trait::DeviceGuards);
    }
    if (!result.count_constants.empty()) had_.set(Trait::CountConstants);
  }

  Rewritten rewrite_module(const Options& options) {
    Rewritten result = rewrite_checked(options);
    expect_none(promotion_error(module_, result.words));
    if (!result.missing_counts.empty()) expect_none("a descriptor array's count is missing");
    if (!options.allocate_slots) check_pipeline_options(options, result);
    count("proven", result.summary.proven - result.summary.constant);
    count("guarded", result.summary.guarded);
    count("promoted", result.summary.promoted);
    count("loops added", loop_count(result.words) - loop_count(module_));
    return result;
  }

  Dispatched run_on_device(const std::vector<Run>& runs, const ModuleMaker& make_module) {
    std::vector<const Input*> inputs(runs.size());
    std::ranges::transform(runs, inputs.begin(), &Run::input);
    return runs.empty() ? Dispatched{} : dispatch(program_, inputs, make_module);
  }

  void expect_predicted(const std::vector<Run>& runs, const Dispatched& results) {
    for (size_t i = 0; i < runs.size(); ++i) {
      const std::string complaint = difference(program_, runs[i].prediction.buffers, results.buffers[i]);
      if (complaint.empty()) continue;
      expect_none(complaint + (runs[i].prediction.strayed ? ", out of bounds with " : ", in bounds with ") +
                  describe(program_, *runs[i].input));
    }
  }

  void compare(const std::vector<Run>& runs, const ModuleMaker& make_module) {
    expect_predicted(runs, run_on_device(runs, make_module));
  }

  void check_findings(Policy policy) {
    begin(Blame::Rewrite, "running with verify_proofs under " + std::string(name(policy)));
    const std::vector<Run>& runs = runs_under(policy);
    Rewritten output;
    const Dispatched results = run_on_device(runs, [&](const SlotAllocator& allocate) {
      output = rewrite_module(options_for(policy, allocate));
      return output;
    });
    size_t findings = 0;
    for (size_t i = 0; i < results.slots.size(); ++i) {
      const FindingSlot& slot = results.slots[i];
      const Site& site = output.sites[i];
      if (slot.hits == 0) continue;
      ++findings;
      if (!site.proven && slot.index_low >= slot.length) continue;
      expect_none(std::string(site.proven ? "a proven" : "a good") + " index into " + site.variable +
                  " was reported on line " + to_string(site.line) + ": " + to_string(slot.index_low) + " of " +
                  to_string(slot.length));
    }
    count("findings", findings);
    // spirv-opt removes accesses whose results are unused.
    const bool strays = std::ranges::any_of(runs, [](const Run& run) { return run.prediction.strayed; });
    if (findings == 0 && strays && !trial_.build.optimize) expect_none("no bad index was reported");
    if (findings != 0 && !strays) expect_none("there are findings, though every index is in bounds");
    expect_predicted(runs, results);
  }

  const Trial& trial_;
  const Program& program_;
  Source source_;
  std::vector<std::string>& tally_;  // Names and numbers in turn.
  Words module_;
  Traits had_;
  std::map<std::pair<Policy, bool>, std::vector<Run>> runs_;
};

Judgement judge_in_child(const Trial& trial, const std::function<void(Judge&)>& check) {
  // glslang takes long over its first shader of each target, and the checker over reading the grammar. The children
  // inherit that work.
  test::checker::capability_name(spv::CapabilityShader);
  static std::set<std::string> warm_targets;
  if (warm_targets.insert(trial.build.target).second) compile("", "void main() {}\n", trial.build.target);

  const test::ScratchFolder folder;
  const auto work = [&](std::vector<std::string>& fields) {
    Judge judge(trial, fields);
    check(judge);
  };
  const runner::ChildResult child = runner::run_in_child(work, current_environment(), kSecondsForTrial, folder / "log");
  Judgement judgement;
  for (size_t i = 0; i + 1 < child.fields.size(); i += 2) {
    judgement.tally[child.fields[i]] += std::stoull(child.fields[i + 1]);
  }
  if (child.ending == runner::Ending::Finished) return judgement;

  const size_t mark = child.output.rfind(kStepMark);
  if (mark == std::string::npos) return {Blame::SetUp, "starting", child.reason};
  std::istringstream log(child.output.substr(mark + kStepMark.size()));
  judgement.blame = static_cast<Blame>(log.get() - '0');
  std::getline(log, judgement.step);
  judgement.complaint = child.reason;
  if (child.ending == runner::Ending::Unsupported)
    return {Blame::SetUp, "starting", "the device lacks " + child.reason};
  for (std::string line; std::getline(log, line);) judgement.complaint += "\n" + line;
  return judgement;
}

}  // namespace

std::string tally_name(Trait trait) { return "with " + std::string(name(trait)); }

Judgement judge_code(const Trial& trial) { return judge_in_child(trial, &Judge::check_code); }

Judgement judge_results(const Trial& trial) {
  return judge_in_child(trial, [](Judge& judge) { judge.check_results(true); });
}

Judgement judge_results_unguarded(const Trial& trial) {
  return judge_in_child(trial, [](Judge& judge) { judge.check_results(false); });
}

}  // namespace spvguard::property
