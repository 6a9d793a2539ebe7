// Collects the fixes that each shader's findings name. Shaders of one program that need the same fixes share a rule.
#include "cli/profile/from_report.h"

#include <spvguard/fixes.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/common/console.h"
#include "cli/common/profiles.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"

namespace spvguard::cli {
namespace {

using settings::Key;
using settings::Subject;

constexpr size_t kMostNotes = 20;
// docs/reference/fixes.md says where this comes from.
constexpr const char* kAdvisedLoopLimit = "16384";

struct Needs {
  std::set<std::string> fixes, executables;
  bool operator<(const Needs& other) const {
    return std::tie(fixes, executables) < std::tie(other.fixes, other.executables);
  }
};

bool are_known_fixes(const std::string& list) {
  const auto is_known = [](const std::string& name) { return std::ranges::count(all_fixes(), name, &Fix::name) != 0; };
  return !list.empty() && std::ranges::all_of(split(list, ","), is_known);
}

bool is_cured_by_default(const Finding& finding) {
  switch (finding.site.kind) {
    case FindingKind::Bounds:
    case FindingKind::VertexCount:
    case FindingKind::PrimitiveCount:
    case FindingKind::VertexIndex:
    case FindingKind::MeshGrid: return true;
    default: return finding.details.is_cured_by_promotion;
  }
}

std::string label_of(const Finding& finding) {
  const Site& site = finding.site;
  const std::string line = site.line != 0 ? ", at " + site.file + ":" + std::to_string(site.line) : "";
  return printable(hash_text(finding.shader) + (finding.shader_name.empty() ? "" : " (" + finding.shader_name + ")") +
                   ": " + describe_access(finding) + line);
}

settings::Rule rule_for(const Needs& needs, const std::vector<std::string>& names) {
  settings::Rule rule{.assignments = {{Key::Fixes, join(settings::expand_fixes(join(needs.fixes, ",")), ",")}}};
  if (!needs.executables.empty())
    rule.conditions.push_back(condition(Subject::Executable, {needs.executables.begin(), needs.executables.end()}));
  rule.conditions.push_back(condition(Subject::Shader, names));
  if (needs.fixes.contains("loop_limit")) {
    rule.assignments.push_back({Key::LoopLimit, kAdvisedLoopLimit});
    rule.assignments.push_back({Key::LoopLimitScope, "invocation"});
  }
  return rule;
}

}  // namespace

Cures cures_for(std::span<const Finding> findings) {
  Cures cures;
  std::map<std::string, Needs> by_shader;
  std::set<std::string> comments;
  size_t cured_by_default = 0, without_fix = 0;
  for (const Finding& finding : findings) {
    const FindingDetails& details = finding.details;
    if (are_known_fixes(details.fix)) {
      Needs& needs = by_shader[settings::lasting_name({finding.shader, finding.shader_name})];
      needs.fixes.insert(details.fix);
      if (!details.executable.empty()) needs.executables.insert(details.executable);
      if (cures.executable.empty()) cures.executable = details.executable;
      comments.insert("# " + label_of(finding) + '\n');
    } else if (is_cured_by_default(finding)) {
      ++cured_by_default;
    } else if (++without_fix <= kMostNotes) {
      cures.notes.push_back(
          (details.fix.empty() ? "no fix cures " : "this spvguard lacks the fix " + details.fix + " for ") +
          label_of(finding));
    }
  }
  if (without_fix > kMostNotes)
    cures.notes.push_back("and " + std::to_string(without_fix - kMostNotes) + " more with no fix");
  if (cured_by_default != 0)
    cures.notes.push_back("the layer's default settings already cure " + pluralize(cured_by_default, "finding") +
                          ", with no profile");
  if (by_shader.empty()) return cures;

  std::map<Needs, std::vector<std::string>> names;
  for (const auto& [shader, needs] : by_shader) names[needs].push_back(shader);
  std::vector<settings::Rule> rules;
  rules.reserve(names.size());
  for (const auto& [needs, shaders] : names) rules.push_back(rule_for(needs, shaders));
  if (std::ranges::any_of(names, [](const auto& group) { return group.first.fixes.contains("loop_limit"); }))
    cures.notes.push_back(std::string("loop_limit is ") + kAdvisedLoopLimit +
                          "; raise it if the shader needs more iterations when all is well");
  cures.profile = settings::profile_text(rules) + join(comments, "");
  return cures;
}

}  // namespace spvguard::cli
