// Words the summary and the JUnit cases of a run, and chooses its exit status.
#include "cli/run/result.h"

#include <map>

#include "cli/baseline/entries.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/junit.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Result = JUnitCase::Result;

constexpr size_t kMostLinesInSummary = 50;

void print_first_lines(const std::vector<std::string>& lines, const std::string& prefix) {
  for (size_t line = 0; line < lines.size(); ++line) {
    if (line == kMostLinesInSummary)
      return print_message(prefix + "and " + std::to_string(lines.size() - line) + " more");
    print_message(prefix + lines[line]);
  }
}

std::string headline(const RunResult& outcome) {
  const char* none = outcome.gaps.empty() ? "no findings" : "nothing reported";
  std::string text = outcome.findings.empty() ? none : pluralize(outcome.findings.size(), "finding");
  if (!outcome.accepted.empty()) text += " besides " + std::to_string(outcome.accepted.size()) + " in the baseline";
  if (!outcome.devices.empty()) text += " on " + join(outcome.devices, " and ");
  if (!outcome.gaps.empty()) return text + ", but the run was not fully checked";
  return outcome.unchecked.total.empty() ? text : text + ", but " + outcome.unchecked.total + " went unchecked";
}

// A CI service follows a case by its name, so that has nothing in it which recompiling changes.
JUnitCase finding_case(const Finding& finding, Result result) {
  const Json entry = lasting_entry(finding);
  std::string name = describe_access(finding);
  if (checks_an_index(finding.site.kind) && entry.value("axis", "index") != "index")
    name += ", " + entry.value("axis", "");
  if (finding.site.kind == FindingKind::NullDescriptor) name += ", null descriptor";
  if (entry.contains("statement")) name += " in: " + entry.value("statement", "");
  std::vector<std::string> details = describe_context(finding);
  details.push_back(to_json_line(finding));
  return {"shader." + entry.value("shader_name", entry.value("stage", "unnamed")), name, result,
          (result == Result::Skipped ? "in the baseline: " : "") + describe(finding), join(details, "\n")};
}

// Those with one name are numbered in the order of the source.
void add_finding_cases(const RunResult& outcome, std::vector<JUnitCase>& cases) {
  std::vector<std::pair<const Finding*, Result>> all;
  all.reserve(outcome.findings.size() + outcome.accepted.size());
  for (const Finding& finding : outcome.findings) all.emplace_back(&finding, Result::Failed);
  for (const Finding& finding : outcome.accepted) all.emplace_back(&finding, Result::Skipped);
  std::ranges::stable_sort(all, {}, [](const auto& one) {
    return std::tuple(one.first->site.line, one.first->site.offset, one.first->site.ordinal);
  });
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const auto& [finding, result] : all) {
    JUnitCase& added = cases.emplace_back(finding_case(*finding, result));
    if (const int count = ++counts[{added.group, added.name}]; count > 1)
      added.name += " (" + std::to_string(count) + ")";
  }
}

}  // namespace

std::vector<std::string> gaps_in(const RunStatus& status, const std::string& program) {
  if (!status.error.empty()) {
    std::vector<std::string> gaps = status.gaps;
    gaps.insert(gaps.begin(), status.error);
    return gaps;
  }
  if (!status.loaded) return {never_loaded_message(program)};
  if (status.gaps.empty() && status.reporting_devices.empty()) {
    return {program + " loaded the layer but created no device with reporting on, so nothing was checked"};
  }
  return status.gaps;
}

void print_summary(const RunResult& outcome) {
  std::vector<std::string> findings(outcome.findings.size());
  std::ranges::transform(outcome.findings, findings.begin(), [](const Finding& each) { return describe(each); });
  print_first_lines(findings, "summary: ");
  const Unchecked& unchecked = outcome.unchecked;
  if (!unchecked.reasons.empty() && unchecked.why_nothing_checked.empty())
    print_message("checked or proven: " + unchecked.covered);
  for (const Unchecked::Reason& reason : unchecked.reasons) print_message("unchecked: " + reason.text);
  print_first_lines(outcome.gaps, "error: ");
  if (outcome.unused_baseline_entries > 0 && outcome.gaps.empty()) {
    print_message(std::to_string(outcome.unused_baseline_entries) + " of the baseline's entries did not occur");
  }
  if (outcome.ended.status != 0) print_message(outcome.program + " " + describe(outcome.ended));
  print_message(headline(outcome));
}

std::string junit_xml(const RunResult& outcome) {
  std::vector<JUnitCase> cases{
      {"spvguard", "the program succeeds", outcome.ended.status == 0 ? Result::Passed : Result::Failed,
       outcome.program + " " + describe(outcome.ended)},
      {"spvguard", "failed checks can be reported", outcome.gaps.empty() ? Result::Passed : Result::Error,
       outcome.gaps.empty() ? "" : outcome.gaps.front(), join(outcome.gaps, "\n")}};
  for (const Unchecked::Reason& reason : outcome.unchecked.reasons) {
    cases.push_back({"spvguard.unchecked", reason.id, Result::Skipped, "unchecked: " + reason.text});
  }
  add_finding_cases(outcome, cases);
  return spvguard::junit_xml("spvguard run " + outcome.program, cases);
}

int exit_status(const RunResult& outcome, bool fail_on_findings) {
  if (fail_on_findings && !outcome.findings.empty()) return kExitFindings;
  if (!outcome.gaps.empty() && (fail_on_findings || outcome.ended.status == 0)) return kExitBadInput;
  return outcome.ended.status;
}

}  // namespace spvguard::cli
