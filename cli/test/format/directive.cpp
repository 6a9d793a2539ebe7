// The syntax of a test file: comments, continued lines, section headers and a directive's parts.
#include "cli/test/format/directive.h"

#include <spvguard/stage.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "cli/modules/newer_spirv.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The first character outside quotes that passes the test, or the size. Version 1 has no quotes.
size_t find_outside_quotes(std::string_view text, uint32_t version, const auto& test) {
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (version > 1 && text[i] == '"') is_quoted = !is_quoted;
    if (!is_quoted && test(i)) return i;
  }
  return text.size();
}

std::string_view without_comment(std::string_view line, uint32_t version) {
  const auto starts_comment = [&](size_t i) { return line[i] == '#' && (i == 0 || is_blank(line[i - 1])); };
  return trim_end(line.substr(0, find_outside_quotes(line, version, starts_comment)));
}

// No line of GLSL looks like this: an attribute starts with two brackets, and an array's size follows a name. HLSL's
// attributes do, as in [unroll], so after an HLSL header only the names of sections count.
bool is_section_header(std::string_view line, bool is_in_hlsl) {
  if (line.size() <= 2 || line.front() != '[' || std::isalpha(static_cast<unsigned char>(line[1])) == 0 ||
      line.back() != ']')
    return false;
  const std::string_view name = line.substr(1, line.find_first_of(" \t]") - 1);
  return is_in_hlsl ? stage_named(name).has_value() : name.find('(') == std::string_view::npos;
}

std::vector<std::string> words_of(std::string_view text, uint32_t version) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const size_t end = find_outside_quotes(text, version, [&](size_t i) { return is_blank(text[i]); });
    if (end != 0) words.emplace_back(text.substr(0, end));
    if (end != 0 && version > 1) std::erase(words.back(), '"');
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

bool has_word(const Directive& header, std::string_view word) {
  return std::ranges::count(words_of(header.text(), header.version()), word) != 0;
}

}  // namespace

// A colon inside a word, as in a path list, does not start the values.
Directive::Directive(const std::string& file, int line, std::string_view text, uint32_t version)
    : file_(file), text_(text), line_(line), version_(version) {
  const size_t colon = find_outside_quotes(
      text, version, [&](size_t i) { return text[i] == ':' && (i + 1 == text.size() || is_blank(text[i + 1])); });
  if (colon < text.size()) values_ = text.substr(colon + 1);
  for (std::string& word : words_of(text.substr(0, colon), version)) {
    if (keyword_.empty()) {
      keyword_ = std::move(word);
    } else if (const size_t equals = word.find('='); equals != std::string::npos) {
      options_.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    } else {
      words_.push_back(std::move(word));
    }
  }
}

std::filesystem::path Directive::folder() const {
  const std::filesystem::path parent = std::filesystem::path(file_).parent_path();
  return parent.empty() ? "." : parent;
}

std::string Directive::portable_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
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
  throw BadTest(place() + ": " + (has_no_break_space ? "a no-break space (U+00A0) does not separate words; " : "") +
                why);
}

FileParts split_into_parts(const std::string& file, std::string_view text) {
  std::vector<std::pair<int, std::string>> joined;
  FileParts result;
  bool is_in_hlsl = false, is_in_assembly = false, is_in_string = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string_view line = without_comment(whole, result.version);
    if (joined.empty() && words_of(line, 1) == std::vector<std::string>{"spvtest", "2"}) result.version = 2;
    if (!is_in_string && is_section_header(line, is_in_hlsl)) {
      result.sections.push_back({Directive(file, number, line.substr(1, line.size() - 2), result.version), ""});
      is_in_hlsl = has_word(result.sections.back().header, "hlsl");
      is_in_assembly = has_word(result.sections.back().header, "spirv");
    } else if (!result.sections.empty()) {
      result.sections.back().source.append(trim_end(whole)).push_back('\n');
      is_in_string = is_in_assembly && cli::ends_in_string(whole, is_in_string);
    } else if (line.empty()) {
      continue;
    } else if (is_blank(line.front()) && !joined.empty()) {
      joined.back().second.append(" ").append(line.substr(line.find_first_not_of(" \t")));
    } else {
      joined.emplace_back(number, line);
    }
  }
  for (const auto& [number, line] : joined) result.directives.emplace_back(file, number, line, result.version);
  return result;
}

}  // namespace spvguard::runner
