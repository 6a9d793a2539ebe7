// `spvguard fixes` lists the fixes and their presets, as text or JSON.
#include <spvguard/fixes.h>

#include "cli/common/console.h"
#include "cli/common/json.h"
#include "cli/modules/rewriter.h"
#include "layer/os/text.h"

namespace spvguard::cli::fixes_command {
namespace {

constexpr const char* kExamples = R"(Examples:
  spvguard fixes
  spvguard run --set fixes=zero_workgroup,integer_division -- ./game
)";

std::string as_json() {
  Json json{{"version", 1}, {"fixes", Json::array()}, {"presets", Json::array()}};
  for (const Fix& fix : all_fixes()) {
    json["fixes"].push_back({{"name", fix.name},
                             {"group", fix.group},
                             {"symptom", fix.symptom},
                             {"effect", fix.effect},
                             {"features", feature_names(fix.features)}});
  }
  for (const Preset& preset : all_presets()) {
    const std::vector<std::string_view> fixes(preset.fixes.begin(), preset.fixes.end());
    json["presets"].push_back({{"name", preset.name}, {"purpose", preset.purpose}, {"fixes", fixes}});
  }
  return json_text(json, 2) + '\n';
}

std::string as_text() {
  std::string text;
  for (const std::string_view group : all_fix_groups()) {
    text.append("== ").append(group).append("\n\n");
    for (const Fix& fix : all_fixes()) {
      if (fix.group != group) continue;
      text.append(fix.name).append("\n  Cures: ").append(fix.symptom).append("\n  Does:  ").append(fix.effect);
      if (!fix.features.empty()) text.append("\n  Uses:  ").append(join(feature_names(fix.features), ", "));
      text.append("\n\n");
    }
  }
  text.append("== Presets\n\n");
  for (const Preset& preset : all_presets()) {
    text.append(preset.name).append(" (preset)\n  For:   ").append(preset.purpose);
    text.append("\n  Fixes: ").append(join(preset.fixes, ", ")).append("\n\n");
  }
  return text +
         "Each is off until you name it, as in --set fixes=NAME,NAME or VK_SPVGUARD_FIXES=NAME,NAME.\n"
         "For a shader that assumes one size of subgroup, there is also the setting subgroup_size.\n";
}

Action define(CLI::App& app) {
  const CLI::Option* json = app.add_flag("--json")->description("Print JSON instead of text");
  app.footer(kExamples);
  return [json] {
    print(json->count() > 0 ? as_json() : as_text());
    return kExitSuccess;
  };
}

const Command kFixes{60, "fixes", "List the fixes, with the symptom that each cures", define};

}  // namespace
}  // namespace spvguard::cli::fixes_command
