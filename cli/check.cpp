// `spvguard check` says what the layer would do to each module, as text or JSON, and writes no module.
#include <memory>

#include "cli/common/console.h"
#include "cli/common/json.h"
#include "cli/common/set_option.h"
#include "cli/modules/rewriter.h"
#include "layer/os/text.h"

namespace spvguard::cli::check_command {
namespace {

constexpr const char* kExamples = R"(Examples:
  spvguard check shader.spv
  spvguard check shaders/ --json --set bounds=clamp
  spvguard check shader.spv --robust-buffer-access2 --specialization 0=64
  spvguard check bindless.spv --descriptor-count 0:2=1024
  spvguard check steamapps/shadercache/1234/fozpipelinesv6/steam_pipeline_cache.foz

)";

struct Arguments {
  RewriterArguments shared;
  bool json = false;
};

Json to_json(const std::vector<Tally>& tallies) {
  Json list = Json::array();
  for (const Tally& tally : tallies) list.push_back({{"id", tally.id}, {"text", tally.text}, {"count", tally.count}});
  return list;
}

Json to_json(const Summary& summary) {
  Json fixes = Json::array();
  for (const FixOutcome& outcome : summary.fixes) {
    fixes.push_back({{"name", outcome.fix}, {"changes", outcome.changes}});
    if (!outcome.skipped_why.empty()) fixes.back()["skipped"] = outcome.skipped_why;
  }
  return {{"proven", summary.proven},
          {"guarded", summary.guarded},
          {"unprotected", summary.unprotected()},
          {"promoted", summary.promoted},
          {"constant", summary.constant},
          {"left_to_driver", summary.left_to_driver},
          {"by_device", summary.by_device},
          {"reasons", to_json(summary.reasons)},
          {"notes", to_json(summary.notes)},
          {"fixes", fixes},
          {"features", feature_names(summary.features)}};
}

Json place_json(const std::string& file, const std::string& entry) {
  Json json{{"file", file}};
  if (!entry.empty()) json["entry"] = entry;
  return json;
}

Json module_json(const Input& input, const ProcessedModule& outcome) {
  Json json = place_json(input.file, input.entry);
  json.update({{"hash", hash_text(outcome.identity.hash)},
               {"name", outcome.identity.name},
               {"entry_points", Json::array()},
               {"changed", outcome.changed()},
               {"skipped", outcome.skipped},
               {"replaced", outcome.replacement.has_value()}});
  for (const EntryPointName& entry : outcome.identity.entry_points) {
    json["entry_points"].push_back({{"name", entry.name}, {"stage", name(entry.stage)}});
  }
  json.update(to_json(outcome.rewritten.summary));
  json["missing_counts"] = Json::array();
  for (const DescriptorBinding& array : outcome.rewritten.missing_counts) {
    json["missing_counts"].push_back({{"set", array.set}, {"binding", array.binding}});
  }
  return json;
}

std::string json_ending(const Totals& totals, const std::vector<InputFailure>& failures) {
  Json errors = Json::array();
  for (const InputFailure& failure : failures) {
    errors.push_back(place_json(failure.file, failure.entry));
    errors.back()["error"] = failure.message;
  }
  Json total{{"modules", totals.modules},
             {"changed", totals.changed},
             {"skipped", totals.skipped},
             {"replaced", totals.replaced}};
  total.update(to_json(totals.summary));
  return "\n],\n\"errors\":" + json_text(errors) + ",\n\"total\":" + json_text(total) + "}\n";
}

std::string indented(const std::string& line) { return "  " + printable(line) + '\n'; }

std::string summary_text(const Summary& summary) {
  std::string counts = std::to_string(summary.proven) + " proven, " + std::to_string(summary.guarded) + " guarded, " +
                       std::to_string(summary.promoted) + " promoted, ";
  if (summary.left_to_driver) counts += std::to_string(summary.left_to_driver) + " left to the driver, ";
  std::string text = indented(counts + std::to_string(summary.unprotected()) + " unprotected");
  if (summary.by_device) {
    text += indented(std::to_string(summary.by_device) + " guarded by the device's robustness, " +
                     std::to_string(summary.guarded - summary.by_device) + " by checks in the shader");
  }
  for (const Tally& why : summary.reasons) text += indented(std::to_string(why.count) + " unprotected: " + why.text);
  for (const Tally& note : summary.notes) text += indented(std::to_string(note.count) + " with a caveat: " + note.text);
  for (const FixOutcome& outcome : summary.fixes) {
    if (outcome.changes) text += indented(std::to_string(outcome.changes) + " changed by " + outcome.fix);
    if (!outcome.skipped_why.empty()) text += indented(outcome.fix + " skipped: " + outcome.skipped_why);
  }
  return text;
}

std::string module_text(const Input& input, const ProcessedModule& outcome) {
  std::string title = input.label() + ": shader " + hash_text(outcome.identity.hash);
  if (!outcome.identity.name.empty()) title += " (" + outcome.identity.name + ")";
  for (const EntryPointName& entry : outcome.identity.entry_points) {
    title += ", " + std::string(name(entry.stage)) + " " + entry.name;
  }
  std::string text = printable(title) + '\n';
  if (outcome.skipped) return text + indented("skipped, so nothing in it is protected");
  if (outcome.replacement) text += indented("replaced from replace_dir");
  const Summary& summary = outcome.rewritten.summary;
  text += summary_text(summary);
  if (!summary.features.empty()) text += indented("needs " + join(feature_names(summary.features), ", "));
  std::vector<std::string> ids;
  ids.reserve(outcome.specialization_ids.size());
  for (const uint32_t id : outcome.specialization_ids) ids.push_back(std::to_string(id));
  if (!ids.empty()) text += indented("depends on the specialization constants with id " + join(ids, ", "));
  for (const DescriptorBinding& array : outcome.rewritten.missing_counts) {
    text +=
        indented("needs --descriptor-count " + std::to_string(array.set) + ":" + std::to_string(array.binding) + "=N");
  }
  if (lacks_mesh_grid(summary)) text += indented("needs --max-mesh-grid X,Y,Z,TOTAL");
  return text;
}

// Each module is printed as soon as it is done, so that memory does not grow with an archive.
int run(const Arguments& arguments) {
  const Rewriter rewriter(arguments.shared);
  Totals totals;
  if (arguments.json) print(R"({"version":1,"modules":[)");
  const std::vector<InputFailure> failures = for_each_input(arguments.shared.input, [&](const Input& input) {
    const ProcessedModule outcome = rewriter.process(input);
    const char* separator = totals.modules == 0 ? "\n" : ",\n";
    print(arguments.json ? separator + json_text(module_json(input, outcome)) : module_text(input, outcome));
    totals.add(outcome);
  });

  if (arguments.json) {
    print(json_ending(totals, failures));
  } else if (totals.modules > 0) {
    if (totals.modules + failures.size() > 1) {
      print("\nIn all: " + describe_modules(totals, failures.size()) + '\n' + summary_text(totals.summary));
    }
    print("Settings: " + printable(rewriter.settings().describe()) + '\n');
  }
  return failures.empty() ? kExitSuccess : kExitBadInput;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_flag("--json", arguments->json, "Print JSON instead of text");
  arguments->shared.add_to(app);
  app.footer(kExamples + settings::help_text());
  return [arguments] { return run(*arguments); };
}

const Command kCheck{20, "check", "Show which accesses the layer would guard, and which it cannot", define};

}  // namespace
}  // namespace spvguard::cli::check_command
