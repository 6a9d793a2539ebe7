// The syntax of a test file: comments, continued lines, section headers and a directive's parts.
#include "cli/test/format/directive.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_comment(std::string_view line) {
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '#' && (i == 0 || is_blank(line[i - 1]))) return trim_end(line.substr(0, i));
  }
  return trim_end(line);
}

// No line of GLSL looks like this: an attribute starts with two brackets, and an array's size follows a name.
bool is_section_header(std::string_view line) {
  return line.size() > 2 && line.front() == '[' && std::isalpha(static_cast<unsigned char>(line[1])) != 0 &&
         line.back() == ']';
}

// A colon inside a word, as in a path list, does not start the values.
size_t find_values(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':' && (i + 1 == text.size() || is_blank(text[i + 1]))) return i;
  }
  return text.size();
}

}  // namespace

Directive::Directive(const std::string& file, int line, std::string_view text)
    : place_(file + ":" + std::to_string(line)), text_(text), line_(line) {
  const size_t colon = find_values(text);
  if (colon < text.size()) values_ = text.substr(colon + 1);
  for (std::string& word : split(text.substr(0, colon), " \t")) {
    if (keyword_.empty()) {
      keyword_ = std::move(word);
    } else if (const size_t equals = word.find('='); equals != std::string::npos) {
      options_.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    } else {
      words_.push_back(std::move(word));
    }
  }
}

std::string Directive::take_word(std::string_view what) {
  if (words_.empty()) fail("'" + keyword_ + "' needs " + std::string(what));
  std::string word = std::move(words_.front());
  words_.erase(words_.begin());
  return word;
}

std::optional<std::string> Directive::take_option(std::string_view key) {
  known_options_.emplace_back(key);
  const auto found = std::ranges::find(options_, key, &Pairs::value_type::first);
  if (found == options_.end()) return std::nullopt;
  std::string value = std::move(found->second);
  options_.erase(found);
  if (std::ranges::count(options_, key, &Pairs::value_type::first) != 0) fail(std::string(key) + " is given twice");
  return value;
}

std::optional<uint32_t> Directive::take_number(std::string_view key, uint32_t lowest) {
  const std::optional<std::string> value = take_option(key);
  return value ? std::optional(number(*value, lowest)) : std::nullopt;
}

void Directive::finish() const {
  if (!words_.empty()) fail("unexpected '" + words_.front() + "' in '" + keyword_ + "'");
  if (!options_.empty()) {
    fail("'" + keyword_ + "' has no option '" + options_.front().first + "'" +
         (known_options_.empty() ? "" : "; it takes " + join(known_options_, ", ")));
  }
  if (!values_.empty()) fail("'" + keyword_ + "' takes no values after a colon");
}

size_t Directive::choose(std::string_view what, std::string_view word, std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) fail(unknown_name(what, word, names));
  return static_cast<size_t>(found - names.begin());
}

uint32_t Directive::number(std::string_view text, uint32_t lowest) const {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < lowest) {
    fail("'" + std::string(text) + "' is not a whole number of " + std::to_string(lowest) + " or more");
  }
  return value;
}

double Directive::real(std::string_view text) const {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value) || value < 0) {
    fail("'" + std::string(text) + "' is not a number of 0 or more");
  }
  return value;
}

void Directive::fail(const std::string& why) const {
  // Text that is pasted from a web page may have these, and the message would show them as ordinary spaces.
  const bool has_no_break_space = text_.find("\u00a0") != std::string::npos;
  throw BadTest(place_ + ": " + (has_no_break_space ? "a no-break space (U+00A0) does not separate words; " : "") +
                why);
}

FileParts split_into_parts(const std::string& file, std::string_view text) {
  std::vector<std::pair<int, std::string>> joined;
  FileParts result;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string_view line = without_comment(whole);
    if (is_section_header(line)) {
      result.sections.push_back({Directive(file, number, line.substr(1, line.size() - 2)), ""});
    } else if (!result.sections.empty()) {
      result.sections.back().source.append(trim_end(whole)).push_back('\n');
    } else if (line.empty()) {
      continue;
    } else if (is_blank(line.front()) && !joined.empty()) {
      joined.back().second.append(" ").append(line.substr(line.find_first_not_of(" \t")));
    } else {
      joined.emplace_back(number, line);
    }
  }
  for (const auto& [number, line] : joined) result.directives.emplace_back(file, number, line);
  return result;
}

}  // namespace spvguard::runner
