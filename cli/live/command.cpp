// `spvguard live` looks at the shaders of a running program, and changes what the layer does to them.
#include "cli/command.h"

#include <algorithm>
#include <memory>

#include "cli/common/console.h"
#include "cli/common/json.h"
#include "cli/common/set_option.h"
#include "cli/live/hunt.h"
#include "cli/live/running_program.h"
#include "layer/os/text.h"

namespace spvguard::cli::live_command {
namespace {

constexpr const char* kExamples =
    R"(The program must run with live=on. set takes hide, highlight, fixes, bounds and the bounds_ keys, atomics, only, skip,
replace_dir, subgroup_size and the fixes' limits. It returns once the change is on the screen.

Examples:
  spvguard run --set live=on -- ./game       and in another terminal:
  spvguard live hunt                         which shader draws that object?
  spvguard live set highlight=3f2a9c0d11e87b64
  spvguard live set highlight=none fixes=math_domain
  spvguard live reset
)";

struct Arguments {
  std::string program, stage;
  std::vector<std::string> sets;
  bool json = false;
};

struct HuntStopped {};

std::vector<ShaderGroup> groups_in_use(const RunningProgram& program) {
  std::vector<ShaderGroup> groups = group_modules(program.modules());
  std::erase_if(groups, [](const ShaderGroup& group) { return group.uses() == 0; });
  return groups;
}

int list(const Arguments& arguments) {
  std::vector<ShaderGroup> groups = groups_in_use(RunningProgram::find(arguments.program));
  std::ranges::stable_sort(groups, std::greater{}, &ShaderGroup::uses);
  Json json{{"version", 1}, {"shaders", Json::array()}};
  std::string table = "HASH              STAGE                    USES    NAME\n";
  for (const ShaderGroup& group : groups) {
    for (const SeenModule& module : group.modules) {
      if (module.uses == 0) continue;
      json["shaders"].push_back(
          {{"hash", hash_text(module.hash)}, {"name", module.name}, {"stage", module.stage}, {"uses", module.uses}});
      const std::string row = hash_text(module.hash) + "  " + padded(module.stage, 25) +
                              padded(std::to_string(module.uses), 8) + printable(module.name);
      table.append(trim(row)) += '\n';
    }
  }
  print(arguments.json ? json_text(json, 2) + '\n' : table);
  if (groups.empty()) print_message("the program has not used a shader yet");
  return kExitSuccess;
}

int set(const Arguments& arguments) {
  std::vector<std::string> sets;
  const settings::Configuration given =
      gather_or_throw({.command_line = arguments.sets, .environment = without_settings(current_environment())});
  for (const settings::Assignment& one : given.assignments) {
    const std::string value = names_a_path(one) ? std::filesystem::absolute(one.value).string() : one.value;
    sets.push_back(std::string(settings::setting(one.key).name) + "=" + value);
  }
  return RunningProgram::find(arguments.program).change("set", sets) ? kExitSuccess : kExitFindings;
}

// One vertex shader often serves many objects, so a fragment shader says more.
std::vector<ShaderGroup> suspects_of(const RunningProgram& program, std::string stage) {
  std::vector<ShaderGroup> groups = groups_in_use(program);
  const auto stage_of = [](const ShaderGroup& group) { return group.modules.front().stage; };
  if (stage.empty() && std::ranges::count(groups, "fragment", stage_of) != 0) stage = "fragment";
  std::erase_if(groups, [&](const ShaderGroup& group) { return !stage.empty() && stage_of(group) != stage; });
  if (groups.empty()) throw Error("the program's last frames used no " + (stage.empty() ? "" : stage + " ") + "shader");
  return groups;
}

int find_object(const Arguments& arguments) {
  const RunningProgram program = RunningProgram::find(arguments.program);
  const std::vector<ShaderGroup> groups = suspects_of(program, arguments.stage);
  size_t answers = 0;
  const auto look = [&](const std::vector<size_t>& hidden) {
    std::vector<std::string> labels;
    labels.reserve(hidden.size());
    for (const size_t index : hidden) labels.push_back(groups[index].label);
    if (!program.change("try", {"hide=" + join(labels, ",")})) throw HuntStopped{};
    print_message("hiding " + std::to_string(hidden.size()) + " of " + pluralize(groups.size(), "shader"));
    ++answers;
    switch (
        ask("Is the object gone? [y]es, [n]o, [e]verything is gone, [q]uit: ", {"yes", "no", "everything", "quit"})) {
      case 'y': return Sight::ObjectGone;
      case 'n': return Sight::ObjectThere;
      case 'e': return Sight::Nothing;
      default: throw HuntStopped{};
    }
  };
  std::optional<size_t> found;
  try {
    found = hunt(groups.size(), look);
    if (!found)
      print_message("no single shader draws it. If it has several passes, answer yes when it changes at all.");
  } catch (const HuntStopped&) {
    print_message("stopped");
  }
  program.end_trial();
  if (!found) return kExitFindings;
  const ShaderGroup& group = groups[*found];
  print_message("found in " + pluralize(answers, "answer") + ": the " + group.modules[0].stage + " shader " +
                hash_text(group.modules[0].hash));
  print(group.label + '\n');
  return kExitSuccess;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  const auto add = [&](const char* name, const char* summary) {
    CLI::App* verb = app.add_subcommand(name, summary);
    add_program_option(*verb, arguments->program);
    verb->footer(kExamples);
    return verb;
  };
  CLI::App* listing = add("list", "Show the shaders of the last frames");
  listing->add_flag("--json", arguments->json, "Print JSON");
  CLI::App* setting = add("set", "Change settings until the program ends");
  setting->add_option("settings", arguments->sets, "Each in place of its earlier value")
      ->type_name("KEY=VALUE")
      ->required();
  CLI::App* resetting = add("reset", "Undo every set");
  std::vector<std::string> stages(static_cast<size_t>(Stage::Other));
  for (size_t index = 0; index < stages.size(); ++index) stages[index] = name(static_cast<Stage>(index));
  add("hunt", "Find the shader that draws an object, by hiding half at a time")
      ->add_option("--stage", arguments->stage, "Search this stage, not the fragment shaders")
      ->check(CLI::IsMember(stages));
  app.require_subcommand(1);
  app.footer(kExamples);
  return [=] {
    if (listing->parsed()) return list(*arguments);
    if (setting->parsed()) return set(*arguments);
    if (!resetting->parsed()) return find_object(*arguments);
    return RunningProgram::find(arguments->program).change("reset") ? kExitSuccess : kExitFindings;
  };
}

const Command kLive{45, "live", "List, hide, find and fix the shaders of a running program", define};

}  // namespace
}  // namespace spvguard::cli::live_command
