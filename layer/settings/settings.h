// The settings in force for one program on one device, and for each of its shaders.
//
//   const Configuration configuration = gather(current_sources());
//   const Settings settings{configuration, context};
//   const ShaderSettings shader = settings.for_shader(identify(words));
//   if (shader.selected) rewrite(words, shader.options_on(what_the_application_enabled));
#pragma once

#include <spvguard/identity.h>
#include <spvguard/options.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "layer/settings/configuration.h"
#include "layer/settings/log.h"
#include "layer/settings/shader_list.h"

namespace spvguard::settings {

// A path that is not set is empty.
struct ShaderSettings {
  bool selected = true;  // If not, `only` or `skip` leaves this shader as it is.
  Options options;       // The policies, atomics, fixes (presets expanded) and loop limit. The rest is the caller's.
  std::array<bool, kMemoryClassNames.size()> named{};  // The classes that have a setting of their own.
  bool report = false;                                 // Whether this shader counts its findings.
  bool strict = false;
  std::string dump_dir, replace_dir;
  AllowedFolders allowed_dump_dirs;

  // The options on a device where the application asked for these results. A class that is set by name overrides it.
  Options options_on(LeftToDriver defined_by_application) const;
};

// Never changes once made, so any number of threads may share it.
class Settings {
 public:
  explicit Settings(const Configuration& configuration = {}, const Context& context = {});

  ShaderSettings for_shader(const Identity& shader) const;

  // What holds for a shader that no profile singles out.
  const ShaderSettings& general() const { return general_; }
  const Assignment& operator[](Key key) const { return values_[static_cast<size_t>(key)]; }

  // The rules that single out shaders here, without the settings that a stronger source overrides.
  const std::vector<Rule>& shader_rules() const { return shader_rules_; }

  // What any shader may come to need, for choosing a device's features before there is a shader.
  bool may_use(MemoryClass memory, Policy policy) const;
  bool may_promote() const;
  std::vector<std::string> possible_fixes() const;
  FeatureSet fix_features() const;

  std::string report() const;  // A file, "stderr", or empty if no shader reports.
  Level log_level() const;
  std::string log_file() const;  // Empty for stderr.
  Logger open_log() const;

  // The assignment behind `report()`.
  const Assignment& report_assignment() const;

  // Of all that decides which code a module becomes: the version of spvguard, the settings, and the files in
  // `replace_dir`, which it reads. The same in every process and on every architecture.
  uint64_t digest() const;

  // One line: `bounds`, `atomics` and whatever is set, with its origin; then kContextLead and what rules are matched
  // against.
  std::string describe() const;
  static constexpr std::string_view kContextLead = "; profiles see ";

 private:
  using Values = std::array<Assignment, kKeyCount>;

  void add(const Rule& rule);

  // Every value that the setting has for some shader.
  std::vector<std::string> possible(Key key) const;

  std::string context_;
  Values values_;
  std::vector<Rule> shader_rules_;
  ShaderSettings general_;
  ShaderList only_, skip_;
};

}  // namespace spvguard::settings
