// Gives each setting its role.
#include "cli/bisect/plan.h"

#include "cli/common/set_option.h"
#include "layer/os/text.h"
#include "layer/settings/settings.h"

namespace spvguard::cli {
namespace {

using settings::Assignment;
using settings::Key;

enum class Role : uint8_t { Candidate, AlwaysApplied, Forwarded, Reserved };

Role role_of(Key key) {
  switch (key) {
    case Key::LoopLimit:
    case Key::LoopLimitScope:
    case Key::TessFactorLimit:
    case Key::Only:
    case Key::Skip: return Role::AlwaysApplied;
    case Key::Report:
    case Key::HangSeconds:
    case Key::VerifyProofs:
    case Key::DumpDir:
    case Key::Live:
    case Key::Strict: return Role::Forwarded;
    case Key::Profile:
    case Key::Log:
    case Key::LogFile: return Role::Reserved;
    default: return Role::Candidate;
  }
}

void add_to_plan(Plan& plan, Assignment assignment) {
  const std::string name{settings::setting(assignment.key).name};
  if (settings::names_a_path(assignment)) assignment.value = std::filesystem::absolute(assignment.value);
  switch (role_of(assignment.key)) {
    case Role::Reserved: throw Error("bisect sets " + name + " itself");
    case Role::Forwarded: return plan.forwarded.push_back(assignment);
    case Role::AlwaysApplied: return plan.always_applied.push_back(assignment);
    case Role::Candidate:
      if (assignment.key != Key::Fixes) return plan.candidates.push_back(assignment);
      for (const std::string& fix : settings::expand_fixes(assignment.value))
        plan.candidates.push_back({Key::Fixes, fix});
  }
}

std::string as_text(const Assignment& assignment) {
  return std::string(settings::setting(assignment.key).name) + "=" + assignment.value;
}

}  // namespace

std::vector<std::string> Plan::sets() const {
  std::vector<std::string> texts;
  for (const Assignments& some : {with_fixes_joined(candidates), always_applied})
    std::ranges::transform(some, std::back_inserter(texts), as_text);
  return texts;
}

void refuse_overrides() {
  settings::Sources sources = settings::current_sources();
  sources.command_line = {"profile=none"};
  for (const Assignment& assignment : settings::gather(sources).assignments) {
    if (role_of(assignment.key) != Role::Candidate && role_of(assignment.key) != Role::AlwaysApplied) continue;
    throw Error(assignment.origin + " sets " + std::string(settings::setting(assignment.key).name) +
                ", which would override every trial; remove it, and use --set");
  }
}

Plan make_plan(const std::vector<std::string>& sets) {
  const settings::Settings given{gather_or_throw({.command_line = sets})};
  Plan plan;
  for (const settings::Setting& described : settings::all_settings()) {
    if (given[described.key].source == settings::Source::CommandLine) add_to_plan(plan, given[described.key]);
  }
  return plan;
}

Assignments with_fixes_joined(const Assignments& candidates) {
  Assignments assignments;
  for (const Assignment& candidate : candidates) {
    if (!assignments.empty() && assignments.back().key == candidate.key) {
      assignments.back().value += "," + candidate.value;
    } else {
      assignments.push_back(candidate);
    }
  }
  return assignments;
}

std::string describe_settings(const Assignments& candidates) {
  std::vector<std::string> items;
  std::ranges::transform(with_fixes_joined(candidates), std::back_inserter(items), as_text);
  return items.empty() ? "the default checks" : join(items, " ");
}

}  // namespace spvguard::cli
