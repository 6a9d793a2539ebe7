// Words the summary and the JUnit cases of a run, and chooses its exit status.
#include "cli/run/result.h"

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

JUnitCase finding_case(const Finding& finding, Result result) {
  const Site& site = finding.site;
  const std::string name =
      describe_access(finding) + " at word " + std::to_string(site.offset) + ", check " + std::to_string(site.ordinal);
  std::vector<std::string> details = describe_context(finding);
  details.push_back(to_json_line(finding));
  return {"shader." + hash_text(finding.shader),
          name + (site.kind == FindingKind::NullDescriptor ? ", null descriptor" : ""), result,
          (result == Result::Skipped ? "in the baseline: " : "") + describe(finding), join(details, "\n")};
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
  for (const Finding& finding : outcome.findings) cases.push_back(finding_case(finding, Result::Failed));
  for (const Finding& finding : outcome.accepted) cases.push_back(finding_case(finding, Result::Skipped));
  return spvguard::junit_xml("spvguard run " + outcome.program, cases);
}

int exit_status(const RunResult& outcome, bool fail_on_findings) {
  if (fail_on_findings && !outcome.findings.empty()) return kExitFindings;
  if (!outcome.gaps.empty() && (fail_on_findings || outcome.ended.status == 0)) return kExitBadInput;
  return outcome.ended.status;
}

}  // namespace spvguard::cli
