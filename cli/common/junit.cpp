// Builds the JUnit document with pugixml.
#include "cli/common/junit.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "layer/os/text.h"

namespace spvguard {
namespace {

using Result = JUnitCase::Result;

// pugixml escapes markup, but it copies invalid UTF-8 and writes a control character as a reference such as &#27;.
// XML allows neither, nor U+FFFE and U+FFFF, so all of these are spelt \xNN first.
std::string xml_characters(std::string_view bytes) {
  std::string text = printable(bytes);
  for (const auto& [character, spelling] :
       {std::pair<std::string_view, std::string_view>{"\ufffe", R"(\xef\xbf\xbe)"}, {"\uffff", R"(\xef\xbf\xbf)"}}) {
    for (size_t at = 0; (at = text.find(character, at)) != std::string::npos;)
      text.replace(at, character.size(), spelling);
  }
  return text;
}

void add_attribute(pugi::xml_node element, const char* name, std::string_view value) {
  element.append_attribute(name) = xml_characters(value).c_str();
}

void add_case(pugi::xml_node suite, const JUnitCase& test) {
  pugi::xml_node element = suite.append_child("testcase");
  add_attribute(element, "classname", test.group);
  add_attribute(element, "name", test.name);
  if (test.seconds) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), *test.seconds, std::chars_format::fixed, 3);
    add_attribute(element, "time", digits.data());
  }
  std::string detail, output;
  for (const std::string_view line : split_lines(test.detail)) detail += xml_characters(line) + '\n';
  if (test.result == Result::Passed) {
    output = detail;
  } else {
    constexpr std::array kTags{"", "failure", "error", "skipped"};  // In the order of Result.
    const pugi::xml_node outcome = element.append_child(kTags[static_cast<size_t>(test.result)]);
    add_attribute(outcome, "message", test.message);
    outcome.text() = detail.c_str();
  }
  for (const std::string& file : test.attachments) output += "[[ATTACHMENT|" + xml_characters(file) + "]]\n";
  if (!output.empty()) element.append_child("system-out").text() = output.c_str();
}

void add_counts(pugi::xml_node element, std::string_view name, std::span<const JUnitSuite> suites, bool with_skipped) {
  std::array<size_t, 4> counts{};
  size_t total = 0;
  for (const JUnitSuite& suite : suites) {
    for (const JUnitCase& test : suite.cases) ++counts.at(static_cast<size_t>(test.result)), ++total;
  }
  const auto count = [&](Result result) { return std::to_string(counts.at(static_cast<size_t>(result))); };
  add_attribute(element, "name", name);
  add_attribute(element, "tests", std::to_string(total));
  add_attribute(element, "failures", count(Result::Failed));
  add_attribute(element, "errors", count(Result::Error));
  if (with_skipped) add_attribute(element, "skipped", count(Result::Skipped));
}

}  // namespace

std::string junit_xml(std::string_view suite_name, std::span<const JUnitCase> cases) {
  return junit_xml(suite_name, std::array{JUnitSuite{std::string(suite_name), {cases.begin(), cases.end()}}});
}

std::string junit_xml(std::string_view name, std::span<const JUnitSuite> suites) {
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  add_attribute(declaration, "version", "1.0");
  add_attribute(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("testsuites");
  add_counts(root, name, suites, false);
  for (const JUnitSuite& suite : suites) {
    const pugi::xml_node element = root.append_child("testsuite");
    add_counts(element, suite.name, {&suite, 1}, true);
    for (const JUnitCase& test : suite.cases) add_case(element, test);
  }

  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace spvguard
