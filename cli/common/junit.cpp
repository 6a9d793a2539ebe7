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
  if (test.result == Result::Passed && test.detail.empty()) return;

  constexpr std::array kTags{"system-out", "failure", "error", "skipped"};  // In the order of Result.
  const pugi::xml_node outcome = element.append_child(kTags[static_cast<size_t>(test.result)]);
  if (test.result != Result::Passed) add_attribute(outcome, "message", test.message);
  std::string detail;
  for (const std::string_view line : split_lines(test.detail)) detail += xml_characters(line) + '\n';
  outcome.text() = detail.c_str();
}

}  // namespace

std::string junit_xml(std::string_view suite_name, std::span<const JUnitCase> cases) {
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  add_attribute(declaration, "version", "1.0");
  add_attribute(declaration, "encoding", "UTF-8");

  const auto count = [&](Result result) {
    return std::to_string(std::ranges::count(cases, result, &JUnitCase::result));
  };
  pugi::xml_node root = document.append_child("testsuites");
  const pugi::xml_node suite = root.append_child("testsuite");
  for (const pugi::xml_node element : {root, suite}) {
    add_attribute(element, "name", suite_name);
    add_attribute(element, "tests", std::to_string(cases.size()));
    add_attribute(element, "failures", count(Result::Failed));
    add_attribute(element, "errors", count(Result::Error));
  }
  add_attribute(suite, "skipped", count(Result::Skipped));
  for (const JUnitCase& test : cases) add_case(suite, test);

  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace spvguard
