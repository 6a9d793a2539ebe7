// The file is JSON, with the replacements in base64. docs/reference/profiles.md has the format.
#include "cli/profile/bundle.h"

#include <algorithm>
#include <utility>

#include "cli/common/base64.h"
#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/json.h"
#include "cli/common/profiles.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"
#include "layer/settings/profile.h"
#include "layer/settings/replacements.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;
using settings::Assignment;
using settings::Key;
using settings::Rule;

constexpr int kBundleVersion = 1;
constexpr const char* kFormat = "spvguard profile";
constexpr size_t kMostBytes = size_t{256} << 20;

std::vector<Rule> parse_or_throw(const std::string& text, const fs::path& file) {
  std::vector<std::string> problems;
  std::vector<Rule> rules = settings::parse_profile(text, file, problems);
  if (!problems.empty()) throw Error(problems.front());
  if (rules.empty()) throw Error(printable(file.string()) + " sets nothing");
  return rules;
}

// A profile may spell one key in two ways, and its text will have just one.
void set_in(Rule& rule, Key key, const std::string& value) {
  std::erase_if(rule.assignments, [&](const Assignment& earlier) { return earlier.key == key; });
  rule.assignments.push_back({key, value});
}

// A rule has the conditions at the top of its file too, and its text can give each key only once.
void merge_conditions(Rule& rule) {
  for (settings::Condition& own : std::exchange(rule.conditions, {})) {
    const auto earlier = std::ranges::find(rule.conditions, own.subject(), &settings::Condition::subject);
    if (earlier == rule.conditions.end()) {
      rule.conditions.push_back(std::move(own));
      continue;
    }
    const auto follows = [&](const std::string& value) {
      return std::ranges::count(earlier->values(), value) != 0 ||
             (own.subject() == settings::Subject::Executable && earlier->holds(settings::Context{{value}}));
    };
    if (!std::ranges::all_of(own.values(), follows))
      throw Error(rule.origin + ": " + printable(own.text()) +
                  " is also limited at the top of the file; give it in one place");
    *earlier = std::move(own);
  }
}

// The layer's defaults are turned off wherever a rule applies, by a rule before it that picks no shaders.
std::vector<Rule> with_defaults_off(const std::vector<Rule>& rules) {
  std::map<std::string, Rule> by_conditions;
  std::set<std::string> narrowed;
  for (const Rule& rule : rules) {
    Rule off{.assignments = {{Key::Bounds, "off"}, {Key::Atomics, "off"}}};
    std::ranges::remove_copy_if(rule.conditions, std::back_inserter(off.conditions),
                                &settings::Condition::picks_shaders);
    if (off.conditions.empty()) throw Error(rule.origin + ": --alone needs each rule to name its program");
    by_conditions.emplace(settings::profile_text({&off, 1}), off);
    if (sets_only(rule)) narrowed.insert(settings::profile_text({&off, 1}));
  }
  // There the default checks are the cure, and no other shader is touched anyway.
  for (const std::string& conditions : narrowed) by_conditions.erase(conditions);
  std::vector<Rule> all;
  all.reserve(by_conditions.size() + rules.size());
  for (const auto& [text, rule] : by_conditions) all.push_back(rule);
  all.insert(all.end(), rules.begin(), rules.end());
  return all;
}

class FolderPacker {
 public:
  explicit FolderPacker(Bundle& bundle) : bundle_(bundle) {}

  // Gives the folder's name in the bundle.
  std::string pack(std::string folder) {
    if (folder.starts_with("~/")) folder.replace(0, 1, user_folder(current_environment(), UserFolder::Home));
    const auto [known, is_new] = names_.try_emplace(
        folder, bundle_.name + ".shaders" + (names_.empty() ? "" : std::to_string(names_.size() + 1)));
    if (!is_new) return known->second;
    if (const auto mistakes = settings::mistakes_in_replace_dir(folder); !mistakes.empty())
      throw Error(mistakes.front());
    for (const std::string& file : settings::replacements_in(folder))
      bundle_.replacements[known->second + "/" + fs::path(file).filename().string()] = read_file(file);
    return known->second;
  }

 private:
  Bundle& bundle_;
  std::map<std::string, std::string> names_;
};

bool is_plain_name(const std::string& name) {
  constexpr size_t kLongest = 220;
  return !name.empty() && name.size() <= kLongest && !name.starts_with('.') && !name.starts_with('~') &&
         base_name(name) == name && printable(name) == name;
}

void check(const Bundle& bundle) {
  const auto refuse = [](const std::string& what) { throw Error("a shared profile may not " + printable(what)); };
  const auto is_own_folder = [&](const std::string& name) {
    return is_plain_name(name) && name.starts_with(bundle.name + ".shaders") && !name.ends_with(".toml");
  };
  if (!is_plain_name(bundle.name)) refuse("have the name '" + bundle.name + "'");
  for (const auto& [path, bytes] : bundle.replacements) {
    const size_t slash = path.find('/');
    if (slash == std::string::npos || !is_own_folder(path.substr(0, slash)) || !is_plain_name(path.substr(slash + 1)) ||
        !path.ends_with(".spv"))
      refuse("hold the file " + path);
    const Word* words = reinterpret_cast<const Word*>(bytes.data());
    if (bytes.size() % sizeof(Word) != 0 || identify({words, bytes.size() / sizeof(Word)}).entry_points.empty())
      throw Error(printable(path) + " is not a binary SPIR-V module");
  }
  for (const Rule& rule : rules_of(bundle)) {
    for (const Assignment& one : rule.assignments) {
      if (names_a_path(one) && (one.key != Key::ReplaceDir || !is_own_folder(one.value)))
        refuse("set " + std::string(settings::setting(one.key).name) + " to " + one.value);
    }
  }
}

}  // namespace

std::vector<Rule> rules_of(const Bundle& bundle) { return parse_or_throw(bundle.profile, bundle.name + ".toml"); }

Bundle bundle_of(const fs::path& profile, bool alone) {
  const std::string text = read_text(profile);
  Bundle bundle{profile.stem()};
  FolderPacker packer(bundle);
  std::vector<Rule> rules = parse_or_throw(text, fs::absolute(profile));
  for (Rule& rule : rules) {
    merge_conditions(rule);
    for (Assignment& one : std::exchange(rule.assignments, {})) {
      if (output_kind(one)) {
        print_message(one.origin + ": " + std::string(settings::setting(one.key).name) +
                      " is left out, since it writes files");
      } else {
        set_in(rule, one.key, names_a_path(one) ? packer.pack(one.value) : one.value);
      }
    }
  }
  std::erase_if(rules, [](const Rule& rule) { return rule.assignments.empty(); });
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with('#')) bundle.profile += line + '\n';
  }
  bundle.profile += settings::profile_text(alone ? with_defaults_off(rules) : rules);
  check(bundle);
  return bundle;
}

std::string bundle_text(const Bundle& bundle) {
  Json json{{"format", kFormat},
            {"version", kBundleVersion},
            {"name", bundle.name},
            {"profile", split_lines(bundle.profile)},
            {"replacements", Json::object()}};
  for (const auto& [path, bytes] : bundle.replacements) json["replacements"][path] = to_base64(bytes);
  return json_text(json, 2) + '\n';
}

Bundle read_bundle(const fs::path& file) {
  const ReadResult text = read_text_file(file, {.max_bytes = kMostBytes});
  if (!text) throw Error("cannot read " + printable(file.string()) + ": " + text.error);
  if (matches_pattern("*.toml", file.filename().string()) && !trim(text.contents).starts_with('{'))
    return bundle_of(file, false);
  try {
    const Json json = Json::parse(text.contents);
    if (json.at("format") != kFormat) throw Error("it is not from spvguard profile export");
    if (json.at("version") != kBundleVersion) throw Error("it is from a later version of spvguard");
    Bundle bundle{json.at("name"), join(json.at("profile").get<std::vector<std::string>>(), "\n") + '\n'};
    for (const auto& [path, code] : json.at("replacements").items()) {
      const std::optional<std::string> bytes = from_base64(code.get_ref<const std::string&>());
      if (!bytes) throw Error(printable(path) + " is damaged");
      bundle.replacements[path] = *bytes;
    }
    check(bundle);
    return bundle;
  } catch (const Json::exception&) {
    throw Error(printable(file.string()) + ": it is not from spvguard profile export, or it is damaged or cut short");
  } catch (const Error& error) {
    throw Error(printable(file.string()) + ": " + error.what());
  }
}

}  // namespace spvguard::cli
