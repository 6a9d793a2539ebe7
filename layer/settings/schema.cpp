// The table of settings, and the parser for each kind of value. A new setting is one row here and one Key.
#include "layer/settings/schema.h"

#include <spvguard/fixes.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "layer/os/text.h"
#include "layer/settings/limits.h"
#include "layer/settings/shader_list.h"

namespace spvguard::settings {
namespace {

constexpr Choice kZero{"zero", "An out-of-bounds read gives zero, and a write does nothing."};
constexpr Choice kClamp{"clamp", "An out-of-bounds index becomes the last valid one."};
constexpr Choice kDriver{"driver", "No check in the shader; the device's strongest robustness feature is turned on."};
constexpr Choice kUnchecked{"off", "No check."};
constexpr Choice kAsBounds{kInherit, "As the setting bounds says."};
constexpr std::array kPolicies{kZero, kClamp, kUnchecked};
constexpr std::array kShaderPolicies{kZero, kClamp, kUnchecked, kAsBounds};
constexpr std::array kAllPolicies{kZero, kClamp, kDriver, kUnchecked, kAsBounds};
constexpr auto kLevels = std::to_array<Choice>({{"off", "Nothing."},
                                                {"error", "What failed."},
                                                {"warning", "Also what is wrong but was worked around."},
                                                {"info", "Also that the layer is active, and what it did."},
                                                {"debug", "Everything."}});

constexpr auto kLoopScopes =
    std::to_array<Choice>({{"loop", "Each loop may run that often, each time it is entered."},
                           {"invocation", "All of an invocation's loops may run that often together."}});

constexpr std::string_view kRequired = "This many invocations.";
constexpr auto kSubgroupSizes = std::to_array<Choice>({{"driver", "The driver chooses."},
                                                       {"1", kRequired},
                                                       {"2", kRequired},
                                                       {"4", kRequired},
                                                       {"8", kRequired},
                                                       {"16", kRequired},
                                                       {"32", kRequired},
                                                       {"64", kRequired},
                                                       {"128", kRequired}});

constexpr auto kChecks = std::to_array<Choice>(
    {{"addresses", "Accesses through device addresses stay in buffers that exist."},
     {"descriptors", "A descriptor is in its set, was written, and names something that exists."},
     {"ranges", "Accesses stay in the range that their buffer is bound with."},
     {"races", "No two invocations of a workgroup race for workgroup or buffer memory."},
     {"uninitialized", "No variable is used before it is written, and outputs are written."},
     {"nan", "No NaN reaches a buffer, an image or an output."},
     {"arithmetic", "No result of an undefined division, shift, bit field or conversion is used."},
     {"divergence", "Descriptor indices are uniform or marked, and all invocations reach a barrier."},
     {"hangs", "No command runs for hang_seconds, and the device is not lost."},
     {"memory", "addresses, descriptors and ranges."},
     {"all", "Every check."},
     {kNone, "No such check."},
     {"auto", "memory while report is on, and otherwise none."}});

constexpr auto kSettings = std::to_array<Setting>({
    {Key::Bounds, "bounds", "Bounds checks", Kind::Choice, "zero", "What an out-of-bounds access does.", kPolicies},
    {Key::BoundsStorage, "bounds_storage", "Storage buffers", Kind::Choice, kInherit,
     "In place of bounds, for storage buffers.", kAllPolicies},
    {Key::BoundsUniform, "bounds_uniform", "Uniform buffers", Kind::Choice, kInherit,
     "In place of bounds, for uniform buffers.", kAllPolicies},
    {Key::BoundsImage, "bounds_image", "Images", Kind::Choice, kInherit,
     "In place of bounds, for images and texel buffers.", kAllPolicies},
    {Key::BoundsDescriptor, "bounds_descriptor", "Descriptor arrays", Kind::Choice, kInherit,
     "In place of bounds, for arrays of descriptors.", kShaderPolicies},
    {Key::BoundsLocal, "bounds_local", "Other memory", Kind::Choice, kInherit,
     "In place of bounds, for workgroup, private and function memory, push constants, stage inputs and outputs, "
     "payloads and "
     "vector values.",
     kShaderPolicies},
    {Key::Atomics, "atomics", "Atomic promotion", Kind::Switch, "on",
     "Make plain loads and stores atomic where an atomic operation touches the same location."},
    {Key::Fixes, "fixes", "Fixes", Kind::Fixes, kNone, "The fixes and presets to apply."},
    {Key::LoopLimit, "loop_limit", "Loop limit", Kind::Count, "1048576",
     "The most iterations that the fix of the same name allows."},
    {Key::LoopLimitScope, "loop_limit_scope", "Loop limit's scope", Kind::Choice, "loop",
     "What loop_limit counts the iterations of.", kLoopScopes},
    {Key::TessFactorLimit, "tess_factor_limit", "Tessellation limit", Kind::Count, "64",
     "The highest level that the fix tess_factor_clamp allows."},
    {Key::SubgroupSize, "subgroup_size", "Subgroup size", Kind::Choice, "driver",
     "The size of subgroup that a shader must run with, where the device allows it.", kSubgroupSizes},
    {Key::Checks, "checks", "Checks", Kind::Checks, "auto",
     "Checks beyond the bounds of arrays. auto is memory with report, and otherwise none.", kChecks},
    {Key::HangSeconds, "hang_seconds", "Seconds until a hang", Kind::Seconds, "2",
     "How long one command may run before the check of hangs names it."},
    {Key::Report, "report", "Report", Kind::File, kNone,
     "Count failed checks, and report them to this file or stderr."},
    {Key::DumpDir, "dump_dir", "Dump folder", Kind::Folder, kNone,
     "Gets HASH.in.spv for every module, and HASH.out.spv for each that changed."},
    {Key::ReplaceDir, "replace_dir", "Replacement folder", Kind::Folder, kNone,
     "HASH.spv or NAME.spv there stands in for the application's module."},
    {Key::Only, "only", "Only these shaders", Kind::Shaders, "all",
     "Rewrite only these shaders: hashes, hash ranges and names."},
    {Key::Skip, "skip", "Skip these shaders", Kind::Shaders, kNone, "Leave these shaders as they are."},
    {Key::Hide, "hide", "Hide these shaders", Kind::Shaders, kNone,
     "Leave out each draw, dispatch and trace that uses one of these shaders."},
    {Key::Highlight, "highlight", "Highlight these shaders", Kind::Shaders, kNone,
     "Make these fragment shaders paint magenta."},
    {Key::Live, "live", "Live", Kind::Switch, "off", "Take commands from spvguard live while the program runs."},
    {Key::Profile, "profile", "Profile", Kind::Profile, "auto",
     "A profile's file, folder or name, to use in place of those in the usual folders."},
    {Key::Log, "log", "Log level", Kind::Choice, "warning", "How much the layer says.", kLevels},
    {Key::LogFile, "log_file", "Log file", Kind::File, "stderr", "Where it says it. A file is appended to."},
    {Key::Strict, "strict", "Strict", Kind::Switch, "off",
     "Fail the creation of a shader that cannot be rewritten, instead of passing it on."},
    {Key::VerifyProofs, "verify_proofs", "Verify proofs", Kind::Switch, "off",
     "For testing spvguard itself, with report: keep the checks that were proven, and report any that fails."},
});
static_assert(kSettings.size() == kKeyCount && std::ranges::is_sorted(kSettings, {}, &Setting::key));

template <typename Items>
std::vector<std::string_view> names_of(const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

template <typename Items>
bool contains(const Items& items, std::string_view item) {
  return std::ranges::find(items, item) != std::end(items);
}

std::string plain_switch(std::string_view text) {
  std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "1") return "on";
  if (word == "false" || word == "no" || word == "0") return "off";
  return word;
}

Parsed parse_choice(std::string_view text, std::span<const std::string_view> choices) {
  if (const std::string word = lower_case(text); contains(choices, word)) return {word};
  return {std::nullopt, {unknown_name("value", text, choices)}};
}

Parsed parse_count(std::string_view text) {
  const std::optional<uint64_t> count = parse_number(text);
  if (count && *count >= 1 && *count <= UINT32_MAX) return {std::to_string(*count)};
  return {std::nullopt, {"'" + printable(text) + "' is not a whole number from 1 to 4294967295"}};
}

// Zero if the text is no number.
double to_double(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return end == text.data() + text.size() ? number : 0;
}

Parsed parse_seconds(std::string_view text) {
  const double seconds = std::round(to_double(text) * 1000) / 1000;
  if (std::isnan(seconds) || seconds < 0.05 || seconds > 86400)
    return {std::nullopt,
            {"'" + printable(text) + "' is not a number of seconds from 0.05 to 86400, such as 2 or 0.5"}};
  char digits[16];
  return {
      std::string(digits, std::to_chars(std::begin(digits), std::end(digits), seconds, std::chars_format::fixed).ptr)};
}

// `what` is the word for one item, for messages.
Parsed parse_names(std::string_view text, const char* what, const std::vector<std::string_view>& choices) {
  std::vector<std::string> names;
  Parsed parsed;
  for (const std::string& item : split(text, ", \t\n")) {
    if (too_many_mistakes(parsed.problems)) break;
    const std::string name = as_identifier(item);
    if (name != kNone && !contains(choices, name)) {
      parsed.problems.push_back(unknown_name(what, item, choices));
    } else if (name != kNone && !contains(names, name)) {
      names.push_back(name);
    }
  }
  if (!names.empty() || parsed.problems.empty()) parsed.value = names.empty() ? std::string(kNone) : join(names, ",");
  return parsed;
}

Parsed parse_shaders(std::string_view text) {
  Parsed parsed;
  const ShaderList list{text, &parsed.problems};
  if (!list.empty() || parsed.problems.empty()) parsed.value = list.text();
  return parsed;
}

Parsed parse_path(const Setting& described, std::string_view text) {
  if (text.empty()) return {std::string(described.default_value)};
  const std::string word = lower_case(text);
  if (word == kNone || plain_switch(word) == "off")
    return {std::string(described.key == Key::LogFile ? "stderr" : kNone)};
  // These would quietly make a file or folder of that name.
  if (plain_switch(word) == "on" || (word == "stderr" && described.kind != Kind::File)) {
    return {std::nullopt,
            {"'" + word + "' is not " + value_syntax(described) + "; for a path of that name, write ./" + word}};
  }
  return {word == "stderr" || word == described.default_value ? word : std::string(text)};
}

Parsed parse_by_kind(const Setting& described, std::string_view text) {
  switch (described.kind) {
    case Kind::Choice: return parse_choice(text, names_of(described.choices));
    case Kind::Switch: return parse_choice(plain_switch(text), std::to_array<std::string_view>({"on", "off"}));
    case Kind::Count: return parse_count(text);
    case Kind::Seconds: return parse_seconds(text);
    case Kind::Fixes: return parse_names(text, "fix", fix_and_preset_names());
    case Kind::Checks: return parse_names(text.empty() ? described.default_value : text, "check", names_of(kChecks));
    case Kind::Shaders: return parse_shaders(trim(text).empty() ? described.default_value : text);
    default: return parse_path(described, text);
  }
}

// Breaks text into indented lines that fit a terminal.
std::string wrapped(std::string_view text) {
  constexpr size_t kWidth = 80;
  const std::string indent(5, ' ');
  std::string lines, line = indent;
  for (const std::string& word : split(text, " ")) {
    if (line.size() + 1 + word.size() > kWidth) {
      lines += line + '\n';
      line = indent;
    }
    line += ' ' + word;
  }
  return lines + line + '\n';
}

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

const Setting& setting(Key key) { return kSettings[static_cast<size_t>(key)]; }

bool can_change_live(Key key) { return key <= Key::SubgroupSize || (key >= Key::ReplaceDir && key <= Key::Highlight); }

std::optional<Key> key_named(std::string_view name) {
  const auto* found = std::ranges::find(kSettings, as_identifier(name), &Setting::name);
  if (found == kSettings.end()) return std::nullopt;
  return found->key;
}

std::string unknown_setting(std::string_view name) { return unknown_name("setting", name, names_of(kSettings)); }

std::string variable_name(Key key) { return "VK_SPVGUARD_" + upper_case(setting(key).name); }

std::vector<std::string_view> fix_and_preset_names() {
  std::vector<std::string_view> names = names_of(all_fixes());
  for (const Preset& preset : all_presets()) names.push_back(preset.name);
  return names;
}

std::vector<std::string> expand_fixes(std::string_view value) {
  std::vector<std::string> named = split(value, ",");
  for (const Preset& preset : all_presets()) {
    if (contains(named, preset.name)) named.insert(named.end(), preset.fixes.begin(), preset.fixes.end());
  }
  std::vector<std::string> fixes;
  for (const Fix& fix : all_fixes()) {
    if (contains(named, fix.name)) fixes.emplace_back(fix.name);
  }
  return fixes;
}

std::chrono::milliseconds duration_of(std::string_view value) {
  return std::chrono::milliseconds(std::llround(to_double(value) * 1000));
}

Parsed parse_value(Key key, std::string_view text) {
  Parsed parsed = parse_by_kind(setting(key), trim(text));
  for (std::string& problem : parsed.problems) problem.insert(0, std::string(setting(key).name) + ": ");
  return parsed;
}

std::string value_syntax(const Setting& described) {
  switch (described.kind) {
    case Kind::Choice: return join(names_of(described.choices), "|");
    case Kind::Switch: return "on|off";
    case Kind::Count: return "NUMBER";
    case Kind::Seconds: return "SECONDS";
    case Kind::Fixes: return "FIX,...";
    case Kind::Checks: return join(names_of(described.choices), "|") + ",...";
    case Kind::Shaders: return "SHADER,...";
    case Kind::File: return "FILE|stderr";
    case Kind::Folder: return "FOLDER";
    case Kind::Profile: return "PATH|NAME|auto|none";
  }
  return {};
}

std::string help_text() {
  std::string text = "Settings:\n";
  for (const Setting& described : kSettings) {
    text.append("  ").append(described.name).append("=").append(value_syntax(described));
    text.append("  (default: ").append(described.default_value).append(")\n").append(wrapped(described.meaning));
  }
  return text;
}

}  // namespace spvguard::settings
