// Words the rows and the summary of `spvguard test`.
#include "cli/test/results.h"

#include <algorithm>

#include "cli/common/junit.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr size_t kBareWidth = 17;

std::string padded(std::string text, size_t width) {
  text.resize(std::max(text.size(), width) + 2, ' ');
  return text;
}

std::string bare_text(const CaseResult& result) {
  switch (result.bare) {
    case BareResult::Right: return "right values";
    case BareResult::AsOtherCase: return "as in '" + result.other_case + "'";
    case BareResult::Wrong: return "wrong values";
    case BareResult::Failed: return "error";
    case BareResult::Crashed: return "crash";
    case BareResult::TimedOut: return "hang";
    default: return "-";
  }
}

std::string verdict_text(const CaseResult& result) {
  switch (result.verdict) {
    case Verdict::Passed: return result.went_wrong_bare() ? "pass: contained" : "pass";
    case Verdict::Skipped: return "skipped: needs " + result.problems.front();
    case Verdict::Failed: return "FAIL";
    default: return "BAD FILE";
  }
}

// Compilers and validators write several lines, and a test file may hold any bytes.
std::string indented(const std::vector<std::string>& texts) {
  std::string block;
  for (const std::string& text : texts) {
    for (size_t start = 0; start < text.size();) {
      const size_t end = std::min(text.find('\n', start), text.size());
      block += "    " + printable(text.substr(start, end - start)) + "\n";
      start = end + 1;
    }
  }
  return block;
}

}  // namespace

std::string table_heading(size_t width) {
  return padded("TEST", width) + padded("WITHOUT THE LAYER", kBareWidth) + "WITH THE LAYER\n";
}

std::string table_row(const CaseResult& result, size_t width, bool verbose) {
  std::string row = padded(printable(result.name), width) + padded(printable(bare_text(result)), kBareWidth) +
                    printable(verdict_text(result)) + "\n";
  if (result.verdict == Verdict::Skipped || (result.verdict == Verdict::Passed && !verbose)) return row;
  return row + indented(result.problems) + indented(result.details);
}

std::string table_summary(const std::vector<CaseResult>& results) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(results, verdict, &CaseResult::verdict); };
  std::string text = std::to_string(count(Verdict::Passed)) + " passed, " + std::to_string(count(Verdict::Failed)) +
                     " failed, " + std::to_string(count(Verdict::Skipped)) + " skipped";
  if (const auto bad = count(Verdict::BadFile); bad != 0) text += ", " + std::to_string(bad) + " could not be read";
  text += ".\n";

  const auto judged = std::ranges::count_if(results, [](const CaseResult& r) { return r.bare > BareResult::NoValues; });
  if (judged == 0) return text;
  const auto wrong = std::ranges::count_if(results, &CaseResult::went_wrong_bare);
  const auto contained = std::ranges::count_if(
      results, [](const CaseResult& r) { return r.went_wrong_bare() && r.verdict == Verdict::Passed; });
  text +=
      "Without the layer, " + std::to_string(wrong) + " of " + std::to_string(judged) + " went wrong on this driver";
  return text + (wrong == 0 ? ".\n" : "; the layer contained " + std::to_string(contained) + " of those.\n");
}

std::string to_junit(const std::vector<CaseResult>& results, const std::string& device) {
  using Result = JUnitCase::Result;
  constexpr std::array kResults{Result::Passed, Result::Failed, Result::Skipped, Result::Error};
  std::vector<JUnitCase> cases;
  for (const CaseResult& result : results) {
    const std::string first = result.problems.empty() ? "" : result.problems.front();
    cases.push_back({.group = result.name.substr(0, result.name.find(':')),
                     .name = result.name,
                     .result = kResults[static_cast<size_t>(result.verdict)],
                     .message = result.verdict == Verdict::Skipped ? "needs " + first : first,
                     .detail = indented(result.problems) + indented(result.details),
                     .seconds = result.seconds});
  }
  return junit_xml("spvguard test on " + device, cases);
}

}  // namespace spvguard::runner
