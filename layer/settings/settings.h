// Resolves a Configuration into the settings for one program on one device, and for each of its shaders.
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
  Options options;       // The policies, atomics, fixes, loop limit and sanitizer's checks. The rest is the caller's.
  std::array<bool, kMemoryClassNames.size()> has_own_policy{};  // By memory class: bounds_* is set, and not `inherit`.
  bool report = false;                                          // Whether this shader counts its findings.
  bool checks_addresses = false, checks_descriptors = false, checks_ranges = false, checks_hangs = false;
  uint32_t subgroup_size = 0;  // Zero leaves it to the driver.
  bool strict = false;
  bool hidden = false;
  std::string dump_dir, replace_dir;
  AllowedFolders allowed_dump_dirs;

  // The options for a device on which the application turned on this robustness. Accesses that it covers are left to
  // the driver, unless their class has a bounds_* setting of its own. Such a class does not rely on `guards` to stop an
  // overrun either.
  Options options_on(LeftToDriver application_robustness, DeviceGuards guards = {}) const;
};

// Never changes once made, so any number of threads may share it.
class Settings {
 public:
  explicit Settings(const Configuration& configuration = {}, const Context& context = {});

  ShaderSettings for_shader(const Identity& shader) const;

  // The settings for a shader that no rule picks out by hash, name or stage.
  const ShaderSettings& general() const { return general_; }
  const Assignment& operator[](Key key) const { return values_[static_cast<size_t>(key)]; }

  // The rules that pick out shaders, without the settings that a stronger source overrides.
  const std::vector<Rule>& shader_rules() const { return shader_rules_; }

  // What any shader could need. A device's features must be chosen before there is a shader to look at.
  bool may_use(MemoryClass memory, Policy policy) const;
  bool may_use_device_guards() const;  // Whether DeviceGuards::storage could make its checks cheaper.
  bool may_leave_out() const;          // Whether `only` or `skip` could leave it out.
  bool may_promote() const;
  bool may_check_addresses() const;
  bool may_check_descriptors() const;  // Or their ranges.
  bool may_sanitize() const;
  bool may_check_hangs() const;
  bool may_require_subgroup_size() const;
  bool may_fix(std::string_view fix) const;
  bool may_hide() const;
  bool is_live() const;
  std::vector<std::string> replace_dirs() const;
  // Whether its code could hold addresses of the layer's own buffers, which are valid on one VkDevice only.
  bool may_embed_addresses() const {
    return !report().empty() || may_check_addresses() || may_check_descriptors() || may_check_hangs();
  }
  std::vector<std::string> possible_fixes() const;
  FeatureSet fix_features() const;

  std::string report() const;  // A file, "stderr", or empty if no shader reports.
  std::chrono::milliseconds hang_time() const;
  Level log_level() const;
  std::string log_file() const;  // Empty for stderr.
  Logger open_log() const;

  // The assignment behind `report()`.
  const Assignment& report_assignment() const;

  // A hash of everything here that affects the rewritten code: spvguard's version, the settings, and the contents of
  // the files in `replace_dir`. It is the same in every process and on every architecture.
  uint64_t digest() const;

  // One line for the log: `bounds`, `atomics` and every setting that was set, with its origin. Then kContextLead, and
  // the facts that profiles were matched against.
  std::string describe() const;
  static constexpr std::string_view kContextLead = "; profiles see ";

 private:
  using Values = std::array<Assignment, kKeyCount>;

  void add(const Rule& rule);

  // Every value that the setting has for some shader.
  std::vector<std::string> possible(Key key) const;
  bool may_be(Key key, std::string_view text) const;
  bool is_always(Key key, std::string_view text) const;

  std::string context_;
  Values values_;
  std::vector<Rule> shader_rules_;
  ShaderSettings general_;
  ShaderList only_, skip_, hide_, highlight_;
  Assignment report_for_sanitizer_{Key::Report, "stderr"};
};

}  // namespace spvguard::settings
