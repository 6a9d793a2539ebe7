// Describes every setting once. Parsing, --help and the manifests all come from this description.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard::settings {

inline constexpr std::string_view kLayerName = "VK_LAYER_SPVGUARD_rewrite";
inline constexpr std::string_view kImplicitLayerName = "VK_LAYER_SPVGUARD_enable";

// In the order of kSettings in schema.cpp. The bounds_* keys are in the order of MemoryClass.
enum class Key : uint8_t {
  Bounds,
  BoundsStorage,
  BoundsUniform,
  BoundsImage,
  BoundsDescriptor,
  BoundsLocal,
  Atomics,
  Fixes,
  LoopLimit,
  LoopLimitScope,
  TessFactorLimit,
  SubgroupSize,
  Checks,
  HangSeconds,
  Report,
  DumpDir,
  ReplaceDir,
  Only,
  Skip,
  Hide,
  Highlight,
  Live,
  Profile,
  Log,
  LogFile,
  Strict,
  VerifyProofs,
};
inline constexpr size_t kKeyCount = static_cast<size_t>(Key::VerifyProofs) + 1;

enum class Kind : uint8_t { Choice, Switch, Count, Seconds, Fixes, Checks, Shaders, File, Folder, Profile };

struct Choice {
  std::string_view name, meaning;
};

struct Setting {
  Key key;
  std::string_view name, label;
  Kind kind;
  std::string_view default_value;  // Canonical.
  std::string_view meaning;
  std::span<const Choice> choices;
};

// The canonical value of a path or a list that names nothing.
inline constexpr std::string_view kNone = "none";

// The value of a class of memory that follows `bounds`.
inline constexpr std::string_view kInherit = "inherit";

std::span<const Setting> all_settings();
const Setting& setting(Key key);

// Whether `live=on` lets the setting change in a running program.
bool can_change_live(Key key);

// Takes any letter case, and `-` for `_`.
std::optional<Key> key_named(std::string_view name);

// The message for a name that is no setting's.
std::string unknown_setting(std::string_view name);

// The setting's environment variable, such as VK_SPVGUARD_BOUNDS. It overrides every file and every other variable.
std::string variable_name(Key key);

// The names that `fixes` takes: the fixes, then the presets.
std::vector<std::string_view> fix_and_preset_names();

// The fixes that a canonical value of `fixes` stands for, once each, in the order in which they run.
std::vector<std::string> expand_fixes(std::string_view value);

// The time that a canonical value of Kind::Seconds stands for.
std::chrono::milliseconds duration_of(std::string_view value);

struct Parsed {
  std::optional<std::string> value;   // The canonical spelling. A list keeps its valid items.
  std::vector<std::string> problems;  // Each names the setting.
};

Parsed parse_value(Key key, std::string_view text);

// "zero|clamp|off", "FILE".
std::string value_syntax(const Setting& setting);

// Every setting with its values, default and meaning, for --help.
std::string help_text();

}  // namespace spvguard::settings
