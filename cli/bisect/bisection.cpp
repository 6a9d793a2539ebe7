// Three searches, one after another: of the settings, of the shaders, and of the programs that have those shaders.
#include "cli/bisect/bisection.h"

#include <spvguard/fixes.h>

#include <algorithm>
#include <map>

#include "cli/bisect/search.h"
#include "cli/common/console.h"
#include "cli/common/profiles.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"

namespace spvguard::cli {
namespace {

using settings::Assignment;
using settings::Key;
using settings::Rule;
using Strings = std::vector<std::string>;

// The modules that a profile names together.
struct Suspect {
  std::string name;
  std::vector<SeenShader> modules;
};
using Suspects = std::vector<Suspect>;

template <typename Item>
std::vector<Item> pick(const std::vector<Item>& items, const Subset& subset) {
  std::vector<Item> picked;
  picked.reserve(subset.size());
  for (const size_t index : subset) picked.push_back(items[index]);
  return picked;
}

Strings hashes_of(const Suspects& suspects) {
  Strings hashes;
  for (const Suspect& suspect : suspects)
    std::ranges::transform(suspect.modules, std::back_inserter(hashes), &SeenShader::hash);
  return hashes;
}

Strings labels_of(const Suspects& suspects) {
  Strings names(suspects.size());
  std::ranges::transform(suspects, names.begin(), &Suspect::name);
  return names;
}

std::string text_of(std::vector<Rule> rules, const Strings& executables) {
  for (Rule& rule : rules) {
    if (!executables.empty())
      rule.conditions.insert(rule.conditions.begin(), condition(settings::Subject::Executable, executables));
  }
  return settings::profile_text(rules);
}

class Bisection {
 public:
  Bisection(const Plan& plan, Trials& trials) : plan_(plan), trials_(trials), journal_(trials.journal()) {}

  Cure run() {
    if (!cures_all_shaders(plan_.candidates)) {
      return give_up("it is not cured by " + describe_settings(plan_.candidates) +
                     ", so there is nothing to narrow down. `spvguard fixes` lists the fixes to try with --set.");
    }
    const auto cures = [&](const Subset& subset) { return cures_all_shaders(pick(plan_.candidates, subset)); };
    const std::optional<Subset> needed = find_minimal_subset(plan_.candidates.size(), cures, true);
    if (!needed) return give_up("the answers contradict each other. Does the fault come and go?");
    needed_settings_ = pick(plan_.candidates, *needed);
    if (needed_settings_.empty() && cures_on({}, "no shader rewritten"))
      return give_up("the fault does not show even with no shader rewritten, so there is nothing to find");
    return narrow_shaders();
  }

 private:
  static Cure give_up(const std::string& why, Cure best = {}) {
    print_message(why);
    return best;
  }

  std::vector<Rule> rules_for_all(const Assignments& candidates) const {
    Rule rule{.assignments = with_fixes_joined(candidates)};
    rule.assignments.insert(rule.assignments.end(), plan_.always_applied.begin(), plan_.always_applied.end());
    return rule.assignments.empty() ? std::vector<Rule>{} : std::vector{rule};
  }

  // A profile that applies the needed settings to these shaders alone. If no setting is needed, the default checks are
  // what cures the program, so the profile has only these shaders rewritten.
  std::vector<Rule> rules_for(const Strings& shaders) const {
    if (needed_settings_.empty())
      return {{.assignments = {{Key::Only, shaders.empty() ? "none" : join(shaders, ",")}}}};
    std::vector<Rule> rules = rules_for_all({});
    rules.push_back({.conditions = {condition(settings::Subject::Shader, shaders)},
                     .assignments = with_fixes_joined(needed_settings_)});
    return rules;
  }

  // Ordinary launches of other programs read the trial too.
  Strings only_program() const {
    return journal_.request.program.empty() ? Strings{} : Strings{journal_.request.program};
  }

  bool cures_all_shaders(const Assignments& candidates) {
    const std::vector<Rule> rules = rules_for_all(candidates);
    return trials_.is_cured_by({text_of(rules, only_program()), hash_of_text(text_of(rules, {})),
                                describe_settings(candidates) + " on every shader", /*lists_shaders=*/true});
  }

  bool cures_on(const Suspects& suspects, const std::string& description, const Strings& executables = {}) {
    return trials_.is_cured_by(
        {text_of(rules_for(labels_of(suspects)), executables.empty() ? only_program() : executables),
         hash_of_text(text_of(rules_for(hashes_of(suspects)), executables)), description});
  }

  // Most fixes can help only a shader that they change. But barriers change none, and a setting such as bounds=off may
  // help by leaving one unchanged. Then every shader is a suspect.
  bool is_suspect(const SeenShader& shader) const {
    const auto is_fix = [](const Assignment& one) { return one.key == Key::Fixes; };
    if (!shader.changed_by || needed_settings_.empty())
      return shader.changed || !std::ranges::all_of(plan_.candidates, is_fix);
    return std::ranges::any_of(needed_settings_, [&](const Assignment& one) {
      const auto fix = std::ranges::find(all_fixes(), one.value, &Fix::name);
      return !is_fix(one) || fix->apply == nullptr || shader.changed_by->contains(one.value);
    });
  }

  Suspects suspects() const {
    std::vector<Identity> identities;
    identities.reserve(journal_.shaders.size());
    for (const SeenShader& shader : journal_.shaders)
      identities.push_back({parse_number("0x" + shader.hash).value_or(0), shader.name});
    Suspects found;
    std::map<std::string, size_t> positions;
    for (size_t i = 0; const std::string& name : settings::lasting_names(identities)) {
      const SeenShader& shader = journal_.shaders[i++];
      if (!is_suspect(shader)) continue;
      const auto [position, is_new] = positions.try_emplace(name, found.size());
      if (is_new) found.push_back({name});
      found[position->second].modules.push_back(shader);
    }
    return found;
  }

  // A launcher or an overlay may use Vulkan too.
  Strings programs_with(const Suspects& suspects) const {
    std::set<std::string> names;
    for (const Suspect& suspect : suspects) {
      for (const SeenShader& shader : suspect.modules)
        names.insert(shader.executables.begin(), shader.executables.end());
    }
    return names.empty() ? journal_.executables : Strings{names.begin(), names.end()};
  }

  Strings programs_that_need(const Suspects& guilty) {
    const Strings all = programs_with(guilty);
    const auto cures = [&](const Subset& subset) {
      return subset.size() == all.size() ||
             cures_on(guilty, "only in " + join(pick(all, subset), ", "), pick(all, subset));
    };
    const std::optional<Subset> needed = find_minimal_subset(all.size(), cures, false);
    return needed ? pick(all, *needed) : all;
  }

  Cure narrow_shaders() {
    const Suspects all = suspects();
    const std::string chosen = describe_settings(needed_settings_);
    const auto cures = [&](const Subset& subset) {
      return cures_on(pick(all, subset),
                      chosen + " on " + std::to_string(subset.size()) + " of " + pluralize(all.size(), "shader"));
    };
    const std::optional<Subset> needed = find_minimal_subset(all.size(), cures, false);
    if (!needed) {
      const Strings programs = programs_with(all);
      return give_up("it was cured by " + chosen +
                         " on every shader, but not on the shaders of the first runs alone. Either the fault comes and "
                         "goes, or the shaders differ from run to run.",
                     needed_settings_.empty()
                         ? Cure{}
                         : Cure{false, text_of(rules_for_all(needed_settings_), programs), programs.at(0)});
    }
    const Suspects guilty = pick(all, *needed);
    const Strings programs = programs_that_need(guilty);
    Cure cure{true, text_of(rules_for(labels_of(guilty)), programs), programs.at(0)};
    for (const Suspect& suspect : guilty) {
      for (const SeenShader& shader : suspect.modules)
        cure.profile += "# " + shader.hash + ": " + printable(shader.label) + '\n';
    }
    print_message("found in " + pluralize(journal_.answers.size(), "run") + ": " + chosen + " on " +
                  pluralize(guilty.size(), "shader"));
    if (needed_settings_.empty())
      print_message("the layer cures it with no profile; this one leaves every other shader as it is");
    return cure;
  }

  const Plan& plan_;
  Trials& trials_;
  const Journal& journal_;
  Assignments needed_settings_;  // The candidates that the first search kept.
};

}  // namespace

Cure find_cure(const Plan& plan, Trials& trials) { return Bisection(plan, trials).run(); }

}  // namespace spvguard::cli
