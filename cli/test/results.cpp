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

JUnitCase junit_case(const CaseResult& result) {
  using Result = JUnitCase::Result;
  constexpr std::array kResults{Result::Passed, Result::Failed, Result::Skipped, Result::Error};
  const std::string first = result.problems.empty() ? "" : result.problems.front();
  return {.group = result.name.substr(0, result.name.find(':')),
          .name = result.name,
          .result = kResults[static_cast<size_t>(result.verdict)],
          .message = result.verdict == Verdict::Skipped ? "needs " + first : first,
          .detail = indented(result.problems) + indented(result.details),
          .seconds = result.seconds,
          .attachments = result.pictures};
}

std::string cell_text(const CaseResult& result) {
  return result.verdict == Verdict::Skipped ? "skipped" : verdict_text(result);
}

}  // namespace

std::string table_heading(size_t width) {
  return padded("TEST", width) + padded("WITHOUT THE LAYER", kBareWidth) + "WITH THE LAYER\n";
}

std::string table_row(const CaseResult& result, size_t width, bool verbose) {
  std::string row = padded(printable(result.name), width) + padded(printable(bare_text(result)), kBareWidth) +
                    printable(verdict_text(result)) + "\n";
  row += indented(result.updates);
  if (!result.updates.empty() && result.verdict == Verdict::Passed && !verbose) return row + indented(result.pictures);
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
  std::vector<JUnitCase> cases(results.size());
  std::ranges::transform(results, cases.begin(), junit_case);
  return junit_xml("spvguard test on " + device, cases);
}

std::string table_of_devices(const std::vector<DeviceResults>& all, size_t width) {
  std::string text, heading = padded("TEST", width);
  for (size_t device = 0; device < all.size(); ++device) {
    text += "Device " + std::to_string(device) + ": " +
            printable(all[device].device.name + ", " + all[device].device.driver) + '\n';
    heading += padded("DEVICE " + std::to_string(device), kBareWidth);
  }
  text.append("\n").append(trim(heading)) += '\n';
  size_t differing = 0;
  for (size_t row = 0; row < all.front().results.size(); ++row) {
    std::string line = padded(printable(all.front().results[row].name), width);
    std::set<std::string> outcomes;
    for (const DeviceResults& one : all) {
      line += padded(cell_text(one.results[row]), kBareWidth);
      if (one.results[row].verdict != Verdict::Skipped) outcomes.insert(cell_text(one.results[row]));
    }
    differing += outcomes.size() > 1 ? 1 : 0;
    text.append(outcomes.size() > 1 ? line + "<- differs" : std::string(trim(line))) += '\n';
  }
  return text + "\nThe devices differ in " + std::to_string(differing) + " of " +
         std::to_string(all.front().results.size()) + ".\n";
}

std::string to_junit(const std::vector<DeviceResults>& all, const std::string& version) {
  std::vector<JUnitSuite> suites;
  for (const auto& [device, results] : all) {
    const std::string number = "device " + std::to_string(suites.size());
    JUnitSuite& suite = suites.emplace_back(JUnitSuite{number + ": " + device.name + ", " + device.driver});
    for (const CaseResult& result : results) {
      JUnitCase& test = suite.cases.emplace_back(junit_case(result));
      test.group.insert(0, number + ".");
      test.detail.insert(0, "    without the layer: " + bare_text(result) + '\n');
    }
  }
  return junit_xml("spvguard " + version + " test", suites);
}

}  // namespace spvguard::runner
