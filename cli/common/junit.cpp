#include "cli/common/junit.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "layer/os/text.h"

namespace spvguard {
namespace {

using Result = JUnitCase::Result;

std::string escaped(std::string_view bytes) {
  // The last two are well-formed UTF-8 that XML does not allow.
  static constexpr auto kEscapes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"&", "&amp;"},
      {"<", "&lt;"},
      {">", "&gt;"},
      {"\"", "&quot;"},
      {"\ufffe", R"(\xef\xbf\xbe)"},
      {"\uffff", R"(\xef\xbf\xbf)"},
  });
  const std::string visible = printable(bytes);
  std::string text;
  for (std::string_view rest = visible; !rest.empty();) {
    const auto* escape = std::ranges::find_if(kEscapes, [&](const auto& each) { return rest.starts_with(each.first); });
    text += escape == kEscapes.end() ? rest.substr(0, 1) : escape->second;
    rest.remove_prefix(escape == kEscapes.end() ? 1 : escape->first.size());
  }
  return text;
}

std::string attribute(const std::string& key, std::string_view value) {
  return ' ' + key + "=\"" + escaped(value) + '"';
}

std::string outcome_element(const JUnitCase& test) {
  const std::string tag =
      std::to_array({"system-out", "failure", "error", "skipped"})[static_cast<size_t>(test.result)];
  std::string xml = '<' + tag + (test.result == Result::Passed ? "" : attribute("message", test.message)) + '>';
  for (const std::string_view line : split_lines(test.detail)) xml += escaped(line) + '\n';
  return xml + "</" + tag + '>';
}

std::string case_element(const JUnitCase& test) {
  std::string xml = "    <testcase" + attribute("classname", test.group) + attribute("name", test.name);
  if (test.seconds) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), *test.seconds, std::chars_format::fixed, 3);
    xml += attribute("time", digits.data());
  }
  if (test.result == Result::Passed && test.detail.empty()) return xml + "/>\n";
  return xml + ">\n      " + outcome_element(test) + "\n    </testcase>\n";
}

}  // namespace

std::string junit_xml(std::string_view suite, std::span<const JUnitCase> cases) {
  const auto count = [&](Result result) {
    return std::to_string(std::ranges::count(cases, result, &JUnitCase::result));
  };
  const std::string totals = attribute("name", suite) + attribute("tests", std::to_string(cases.size())) +
                             attribute("failures", count(Result::Failed)) + attribute("errors", count(Result::Error));
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites" + totals + ">\n  <testsuite" + totals +
                    attribute("skipped", count(Result::Skipped)) + ">\n";
  for (const JUnitCase& test : cases) xml += case_element(test);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace spvguard
