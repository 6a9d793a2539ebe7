// The catalogue of fixes: rewrites that are off until someone names them.
#pragma once

#include <spvguard/features.h>

#include <span>
#include <string_view>

namespace spvguard {

struct PassContext;

struct Fix {
  std::string_view name;
  std::string_view symptom;     // What a player or developer sees that it cures.
  std::string_view effect;      // What it does to the shader.
  void (*apply)(PassContext&);  // Null for one that changes no code, which only the layer can apply.
  FeatureSet features;          // The device features that it can use. The layer turns them on where it can.
  std::string_view group;       // The kind of symptom, under which it is listed.
};

struct Preset {
  std::string_view name;
  std::string_view purpose;
  std::span<const std::string_view> fixes;
};

// The values of Fix::group, in the order in which they are listed.
std::span<const std::string_view> all_fix_groups();

// In the order in which they run.
std::span<const Fix> all_fixes();
std::span<const Preset> all_presets();

}  // namespace spvguard
