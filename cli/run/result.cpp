#include "cli/run/result.h"

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/junit.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Result = JUnitCase::Result;

constexpr size_t kMostLinesInSummary = 50;

void say_some(const std::vector<std::string>& lines, const std::string& prefix) {
  for (size_t line = 0; line < lines.size(); ++line) {
    if (line == kMostLinesInSummary) return say(prefix + "and " + std::to_string(lines.size() - line) + " more");
    say(prefix + lines[line]);
  }
}

std::string headline(const Verdict& verdict) {
  const char* none = verdict.gaps.empty() ? "no findings" : "nothing reported";
  std::string text = verdict.findings.empty() ? none : counted(verdict.findings.size(), "finding");
  if (!verdict.accepted.empty()) text += " besides " + std::to_string(verdict.accepted.size()) + " in the baseline";
  if (!verdict.devices.empty()) text += " on " + join(verdict.devices, " and ");
  if (!verdict.gaps.empty()) return text + ", but the run was not fully checked";
  return verdict.unchecked.total.empty() ? text : text + ", but " + verdict.unchecked.total + " went unchecked";
}

JUnitCase finding_case(const Finding& finding, Result result) {
  const Site& site = finding.site;
  const std::string name =
      describe_access(finding) + " at word " + std::to_string(site.offset) + ", check " + std::to_string(site.ordinal);
  return {"shader." + hash_text(finding.shader), name, result,
          (result == Result::Skipped ? "in the baseline: " : "") + describe(finding), to_json_line(finding)};
}

}  // namespace

std::vector<std::string> gaps_in(const RunStatus& status, const std::string& program) {
  if (!status.error.empty()) {
    std::vector<std::string> gaps = status.gaps;
    gaps.insert(gaps.begin(), status.error);
    return gaps;
  }
  if (!status.loaded) return {never_loaded(program)};
  if (status.gaps.empty() && status.reporting_devices.empty()) {
    return {program + " loaded the layer but created no device with reporting on, so nothing was checked"};
  }
  return status.gaps;
}

void say_summary(const Verdict& verdict) {
  std::vector<std::string> findings(verdict.findings.size());
  std::ranges::transform(verdict.findings, findings.begin(), [](const Finding& each) { return describe(each); });
  say_some(findings, "summary: ");
  const Unchecked& unchecked = verdict.unchecked;
  if (!unchecked.reasons.empty() && unchecked.why_nothing.empty()) say("checked or proven: " + unchecked.covered);
  for (const Unchecked::Reason& reason : unchecked.reasons) say("unchecked: " + reason.text);
  say_some(verdict.gaps, "error: ");
  if (verdict.unused_baseline_entries > 0 && verdict.gaps.empty()) {
    say(std::to_string(verdict.unused_baseline_entries) + " of the baseline's entries did not occur");
  }
  if (verdict.ended.status != 0) say(verdict.program + " " + describe(verdict.ended));
  say(headline(verdict));
}

std::string junit_xml(const Verdict& verdict) {
  std::vector<JUnitCase> cases{
      {"spvguard", "the program succeeds", verdict.ended.status == 0 ? Result::Passed : Result::Failed,
       verdict.program + " " + describe(verdict.ended)},
      {"spvguard", "failed checks can be reported", verdict.gaps.empty() ? Result::Passed : Result::Error,
       verdict.gaps.empty() ? "" : verdict.gaps.front(), join(verdict.gaps, "\n")}};
  for (const Unchecked::Reason& reason : verdict.unchecked.reasons) {
    cases.push_back({"spvguard.unchecked", reason.id, Result::Skipped, "unchecked: " + reason.text});
  }
  for (const Finding& finding : verdict.findings) cases.push_back(finding_case(finding, Result::Failed));
  for (const Finding& finding : verdict.accepted) cases.push_back(finding_case(finding, Result::Skipped));
  return spvguard::junit_xml("spvguard run " + verdict.program, cases);
}

int exit_status(const Verdict& verdict, bool fail_on_findings) {
  if (fail_on_findings && !verdict.findings.empty()) return kExitFindings;
  if (!verdict.gaps.empty() && (fail_on_findings || verdict.ended.status == 0)) return kExitBadInput;
  return verdict.ended.status;
}

}  // namespace spvguard::cli
