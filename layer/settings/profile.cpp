// Turns the tables that toml++ parses into rules, and explains mistakes.
#include "layer/settings/profile.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "layer/os/text.h"
#include "layer/settings/limits.h"
#include "layer/settings/toml.h"
#include "layer/settings/toml_value.h"

namespace spvguard::settings {
namespace {

constexpr std::string_view kRuleKey = "rule", kVersionKey = "version";

std::vector<std::string_view> all_keys() {
  std::vector<std::string_view> keys{kSubjectNames.begin(), kSubjectNames.end()};
  for (const Setting& described : all_settings()) {
    if (described.key != Key::Profile) keys.push_back(described.name);
  }
  keys.insert(keys.end(), {kRuleKey, kVersionKey});
  return keys;
}

// Takes a string, a boolean or an integer. A float is refused unless it is a time, because the version 23.10 would
// already have become 23.1.
std::optional<std::string> scalar_text(const toml::node& node, bool is_time) {
  if (const auto* seconds = node.as_floating_point(); seconds && is_time)
    return std::to_string(std::llround(seconds->get() * 1000)) + "e-3";
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "on" : "off";
  const auto* number = node.as_integer();
  if (!number) return std::nullopt;
  const bool hexadecimal = number->flags() == toml::value_flags::format_as_hexadecimal;
  return hexadecimal ? "0x" + hash_text(static_cast<uint64_t>(number->get())) : std::to_string(number->get());
}

// A value that is no array counts as an array of one.
std::vector<const toml::node*> elements(const toml::node& node) {
  if (!node.is_array()) return {&node};
  std::vector<const toml::node*> nodes;
  for (const toml::node& element : *node.as_array()) nodes.push_back(&element);
  return nodes;
}

using Entry = std::pair<const toml::key*, const toml::node*>;

// The library sorts a table by key; messages and repeated settings go by the file's order.
std::vector<Entry> entries(const toml::table& table) {
  std::vector<Entry> found;
  for (const auto& [key, node] : table) found.emplace_back(&key, &node);
  std::ranges::sort(found, {}, [](const Entry& entry) { return entry.first->source().begin.line; });
  return found;
}

// Finds the end of one part of a dotted key, and of the spaces after it. Returns nothing if no part starts at `at`.
std::optional<size_t> end_of_key_part(std::string_view text, size_t at) {
  const auto skip_spaces = [&](size_t from) { return std::min(text.find_first_not_of(" \t", from), text.size()); };
  const size_t start = at = skip_spaces(at);
  if (at < text.size() && (text[at] == '"' || text[at] == '\'')) {
    const char quote = text[at++];
    while (at < text.size() && text[at] != quote) at += quote == '"' && text[at] == '\\' ? 2 : 1;
    ++at;
  } else {
    at = text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", at);
  }
  return at > start && at < text.size() ? std::optional{skip_spaces(at)} : std::nullopt;
}

// Returns the line of a dotted key with too many parts. toml++ 3.3 does not limit them, and would overflow the stack as
// it frees the nested tables, so this must run before it does. It tries every dot, even in strings and comments, so
// that it need not agree with the library on where those end.
std::optional<size_t> find_overlong_key(std::string_view text) {
  std::map<size_t, size_t> parts_before;  // By the position of a dot still to come: the key's parts before it.
  for (size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    const auto known = parts_before.extract(dot);
    const size_t parts = (known ? known.mapped() : 1) + 1;
    const size_t end = end_of_key_part(text, dot + 1).value_or(text.size());
    if (end == text.size()) continue;
    if (text[end] == '.') parts_before[end] = std::max(parts_before[end], parts);
    if (parts > kMaxKeyParts && (text[end] == '=' || text[end] == ']')) {
      return std::ranges::count(text.substr(0, end), '\n') + 1;
    }
  }
  return std::nullopt;
}

size_t text_size(const std::vector<Condition>& conditions) {
  size_t size = 0;
  for (const Condition& condition : conditions) size += condition.text().size();
  return size;
}

class ProfileReader {
 public:
  ProfileReader(const std::filesystem::path& file, std::vector<std::string>& problems)
      : file_(file), file_name_(file.string()), problems_(problems), first_problem_(problems.size()) {}

  // The keys before the first [[rule]] form a rule too, and its conditions apply to every rule in the file.
  std::vector<Rule> read(const toml::table& root) {
    Rule top{.origin = where(root.source())};
    if (!version_is_known(root)) return {};
    const bool usable = read_rule(root, top, true);
    std::vector<Rule> rules{top};
    const size_t most_rules = kMaxSharedConditionBytes / std::max<size_t>(text_size(top.conditions), 1);
    for (size_t count = 0; const auto& [key, node] : entries(root)) {
      if (as_identifier(key->str()) != kRuleKey) continue;
      for (const toml::node* element : elements(*node)) {
        if (must_stop()) break;
        if (++count > most_rules) {
          complain(element->source(),
                   "the conditions before the first [[rule]], once for each rule, come to more than " +
                       std::to_string(kMaxSharedConditionBytes >> 20) + " MiB. The file is ignored.");
          return {};
        }
        Rule rule{.origin = where(element->source()), .conditions = top.conditions};
        if (!element->is_table()) {
          complain(element->source(), "a rule starts with a line that reads [[rule]]");
        } else if (version_is_known(*element->as_table()) && read_rule(*element->as_table(), rule, false)) {
          rules.push_back(std::move(rule));
        }
      }
    }
    std::erase_if(rules, [&](const Rule& rule) { return !usable || rule.assignments.empty(); });
    return rules;
  }

  void complain(const toml::source_region& source, const std::string& text) {
    problems_.push_back(printable(where(source) + ": " + text));
  }

 private:
  bool must_stop() { return gave_up_ = gave_up_ || too_many_mistakes(problems_, first_problem_, file_name_); }

  std::string where(const toml::source_region& source) const {
    return file_name_ + ":" + std::to_string(source.begin.line);
  }

  // A rule may have a version too, as it will after one profile is pasted to the end of another.
  bool version_is_known(const toml::table& table) {
    const toml::node* version = table.get(kVersionKey);
    if (!version || scalar_text(*version, false) == std::to_string(kProfileVersion)) return true;
    complain(version->source(),
             "ignored, because this spvguard reads only profiles with version = " + std::to_string(kProfileVersion));
    return false;
  }

  // Returns false if a mistake could make the rule match more than its author meant.
  bool read_rule(const toml::table& table, Rule& rule, bool is_top) {
    bool usable = true;
    for (const auto& [key, node] : entries(table)) {
      if (must_stop()) return false;
      const std::string name = as_identifier(key->str());
      if (name == kVersionKey || (is_top && name == kRuleKey)) continue;
      std::vector<std::string> mistakes;
      const size_t conditions = rule.conditions.size();
      read_entry(name, *node, rule, mistakes);
      const bool is_harmless = mistakes.empty() || rule.conditions.size() > conditions;
      const char* outcome = is_top ? ". The file is ignored." : ". The rule is ignored.";
      for (const std::string& mistake : mistakes) complain(key->source(), mistake + (is_harmless ? "." : outcome));
      usable = usable && is_harmless;
    }
    return usable;
  }

  void read_entry(const std::string& name, const toml::node& node, Rule& rule, std::vector<std::string>& mistakes) {
    const auto* subject = std::ranges::find(kSubjectNames, name);
    if (subject == kSubjectNames.end() && key_named(name).value_or(Key::Profile) == Key::Profile) {
      return mistakes.push_back(unknown_name("key", name, all_keys()));
    }
    std::vector<std::string> values;
    for (const toml::node* element : elements(node)) {
      const std::optional<std::string> text = scalar_text(*element, key_named(name) == Key::HangSeconds);
      if (!text)
        return mistakes.push_back(name + ": the value must be text in quotes, a whole number or a list of them");
      values.push_back(*text);
    }
    if (subject == kSubjectNames.end()) return read_assignment(name, values, node, rule);
    const auto condition = Condition::parse(static_cast<Subject>(subject - kSubjectNames.begin()), values, mistakes);
    if (condition) rule.conditions.push_back(*condition);
  }

  void read_assignment(const std::string& name, const std::vector<std::string>& values, const toml::node& node,
                       Rule& rule) {
    const std::string text = values.empty() ? std::string(kNone) : join(values, ",");
    std::optional<Assignment> assignment =
        parse_assignment(name, text, Source::Profile, where(node.source()), problems_);
    if (!assignment) return;
    // A relative path starts at the profile's folder. A game's working folder is unpredictable, and a profile may be
    // shared together with its replacement shaders.
    if (names_a_path(*assignment) && !assignment->value.starts_with("~/")) {
      assignment->value = (file_.parent_path() / assignment->value).string();
    }
    rule.assignments.push_back(*assignment);
  }

  const std::filesystem::path& file_;
  const std::string file_name_;
  std::vector<std::string>& problems_;
  size_t first_problem_;
  bool gave_up_ = false;
};

std::string_view advice(std::string_view error) {
  const auto mentions = [&](std::string_view text) { return error.find(text) != std::string_view::npos; };
  if (mentions("utf-8")) return " Save it as UTF-8.";
  if (mentions("escape") || mentions("unicode scalar")) return " Put text that has a backslash in 'single quotes'.";
  if (mentions("redefine")) return " Each rule starts with [[rule]], and gives each key once.";
  if (mentions("nested") || mentions("parsing key") || mentions("parsing table")) return "";
  return R"( Names and hashes go in "straight quotes".)";
}

}  // namespace

std::vector<Rule> parse_profile(std::string_view text, const std::filesystem::path& file,
                                std::vector<std::string>& problems) {
  ProfileReader reader{file, problems};
  if (const std::optional<size_t> line = find_overlong_key(text)) {
    reader.complain({.begin = {static_cast<toml::source_index>(*line), 1}},
                    "a key has more than " + std::to_string(kMaxKeyParts) + " parts. The file is ignored.");
    return {};
  }
  try {
    return reader.read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    reader.complain(error.source(), std::string(error.description()) + ". The file is ignored." +
                                        std::string(advice(error.description())));
    return {};
  }
}

std::string profile_text(std::span<const Rule> rules) {
  std::string text = "version = " + std::to_string(kProfileVersion) + "\n";
  for (const Rule& rule : rules) {
    text += "\n[[rule]]\n";
    for (const Condition& condition : rule.conditions) text += condition.text() + "\n";
    for (const Assignment& assignment : rule.assignments) {
      const Setting& described = setting(assignment.key);
      const bool is_list =
          described.kind == Kind::Fixes || described.kind == Kind::Checks || described.kind == Kind::Shaders;
      text.append(described.name).append(" = ").append(toml_value(split(assignment.value, is_list ? "," : ""))) += '\n';
    }
  }
  return text;
}

}  // namespace spvguard::settings
