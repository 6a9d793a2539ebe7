// `spvguard reflect` shows the resources that each entry point uses, and a pipeline layout that suits them.
#include "cli/command.h"

#include <spvguard/reflect.h>

#include <memory>

#include "cli/common/console.h"
#include "cli/modules/inputs.h"
#include "cli/reflect/formats.h"

namespace spvguard::cli::reflect_command {
namespace {

constexpr const char* kExamples = R"(With several modules, the layout is the one that suits them all.

Examples:
  spvguard reflect shader.spv
  spvguard reflect scene.vert.spv scene.frag.spv --json
  spvguard reflect library.spv --entry-point blur
)";

struct Arguments {
  std::vector<std::string> inputs;
  std::string entry_point;
  bool json = false;
};

int run(const Arguments& arguments) {
  std::vector<ReflectedFile> files;
  size_t failures = 0, entry_points = 0;
  const auto reflect_one = [&](const Input& input) {
    Reflection reflection = reflect(input.module.words);
    if (!reflection.ok()) throw Error(reflection.error);
    if (!arguments.entry_point.empty()) {
      std::erase_if(reflection.entry_points, [&](const auto& entry) { return entry.name != arguments.entry_point; });
    }
    entry_points += reflection.entry_points.size();
    files.push_back({input.label(), std::move(reflection)});
  };
  for (const std::string& input : arguments.inputs) failures += for_each_input(input, reflect_one).size();
  if (files.empty() && failures > 0) return kExitBadInput;
  if (entry_points == 0 && !arguments.entry_point.empty()) {
    throw Error("there is no entry point called '" + arguments.entry_point + "'");
  }
  print(arguments.json ? reflection_json(files) : reflection_table(files));
  return failures == 0 ? kExitSuccess : kExitBadInput;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("IN", arguments->inputs, "Modules, assembly text, folders, or - for standard input")
      ->required()
      ->type_name("");
  app.add_flag("--json", arguments->json, "Print JSON instead of tables");
  app.add_option("--entry-point", arguments->entry_point, "Only the entry points of this name")->type_name("NAME");
  app.footer(kExamples);
  return [arguments] { return run(*arguments); };
}

const Command kReflect{30, "reflect", "Show what each entry point uses, and the default pipeline layout", define};

}  // namespace
}  // namespace spvguard::cli::reflect_command
