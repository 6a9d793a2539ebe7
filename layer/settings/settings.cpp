// Applies assignments and rules in order of precedence.
#include "layer/settings/settings.h"

#include <spvguard/fixes.h>

#include <algorithm>

#include "layer/os/text.h"

namespace spvguard::settings {
namespace {

using Values = std::array<Assignment, kKeyCount>;

const std::string& value(const Values& values, Key key) { return values[static_cast<size_t>(key)].value; }

Key key_of(MemoryClass memory) {
  return static_cast<Key>(static_cast<size_t>(Key::BoundsStorage) + static_cast<size_t>(memory));
}

std::string path_or_empty(const std::string& path) { return path == kNone ? "" : path; }

Policy policy_named(std::string_view text) {
  return static_cast<Policy>(std::ranges::find(kPolicyNames, text) - kPolicyNames.begin());
}

// `checks` is a canonical value of that setting.
bool includes_check(std::string_view checks, std::string_view wanted) {
  return std::ranges::any_of(split(checks, ","),
                             [&](const std::string& name) { return name == wanted || name == "all"; });
}

bool includes_memory_check(std::string_view checks, std::string_view wanted, bool reports) {
  return includes_check(checks, wanted) || includes_check(checks, "memory") ||
         (reports && includes_check(checks, "auto"));
}

Sanitizer sanitizer_of(std::string_view checks) {
  return {.races = includes_check(checks, "races"),
          .uninitialized = includes_check(checks, "uninitialized"),
          .nan = includes_check(checks, "nan"),
          .arithmetic = includes_check(checks, "arithmetic"),
          .divergence = includes_check(checks, "divergence")};
}

ShaderSettings interpret(const Values& values) {
  ShaderSettings shader;
  for (size_t index = 0; index < shader.has_own_policy.size(); ++index) {
    const auto memory = static_cast<MemoryClass>(index);
    shader.has_own_policy[index] = value(values, key_of(memory)) != kInherit;
    shader.options.bounds[memory] =
        policy_named(value(values, shader.has_own_policy[index] ? key_of(memory) : Key::Bounds));
  }
  shader.options.atomics = value(values, Key::Atomics) == "on";
  shader.options.fixes = expand_fixes(value(values, Key::Fixes));
  shader.options.loop_limit = static_cast<uint32_t>(parse_number(value(values, Key::LoopLimit)).value());
  shader.options.tess_factor_limit = static_cast<uint32_t>(parse_number(value(values, Key::TessFactorLimit)).value());
  shader.subgroup_size = static_cast<uint32_t>(parse_number(value(values, Key::SubgroupSize)).value_or(0));
  shader.options.verify_proofs = value(values, Key::VerifyProofs) == "on";
  shader.options.loop_limit_per_invocation = value(values, Key::LoopLimitScope) == "invocation";
  const std::string& checks = value(values, Key::Checks);
  shader.options.sanitizer = sanitizer_of(checks);
  // The sanitizer does nothing but report, so asking for it is asking for that.
  shader.report =
      value(values, Key::Report) != kNone ||
      (shader.options.sanitizer.reports() && values[static_cast<size_t>(Key::Report)].source == Source::Default);
  shader.checks_addresses = includes_memory_check(checks, "addresses", shader.report);
  shader.checks_descriptors = includes_memory_check(checks, "descriptors", shader.report);
  shader.checks_ranges = includes_memory_check(checks, "ranges", shader.report);
  shader.checks_hangs = includes_check(checks, "hangs");
  shader.strict = value(values, Key::Strict) == "on";
  shader.dump_dir = path_or_empty(value(values, Key::DumpDir));
  shader.allowed_dump_dirs = values[static_cast<size_t>(Key::DumpDir)].allowed;
  shader.replace_dir = path_or_empty(value(values, Key::ReplaceDir));
  return shader;
}

void apply(Values& values, const Assignment& assignment) {
  Assignment& current = values[static_cast<size_t>(assignment.key)];
  if (assignment.source < current.source) return;
  // A rule for one shader adds to the fixes of a rule for the whole game.
  const bool adds = assignment.key == Key::Fixes && assignment.source == Source::Profile && assignment.value != kNone &&
                    current.value != kNone;
  if (adds) {
    current.value = parse_value(Key::Fixes, current.value + "," + assignment.value).value.value();
    current.origin += ", " + assignment.origin;
  } else {
    current = assignment;
  }
}

// There is one of each of these, whichever shaders the rule that sets them picks.
bool is_for_whole_program(Key key) {
  return key == Key::Log || key == Key::LogFile || key == Key::HangSeconds || key == Key::Live;
}

// For a shader that `only` or `skip` leaves out, and that is rewritten just to be highlighted.
ShaderSettings with_nothing_on(const ShaderSettings& usual) {
  ShaderSettings bare{.dump_dir = usual.dump_dir, .allowed_dump_dirs = usual.allowed_dump_dirs};
  bare.options.bounds = Policies{Policy::Off};
  bare.options.atomics = false;
  return bare;
}

}  // namespace

Options ShaderSettings::options_on(LeftToDriver application_robustness, DeviceGuards guards) const {
  const auto follows_bounds = [&](MemoryClass memory) { return !has_own_policy[static_cast<size_t>(memory)]; };
  Options result = options;
  result.left_to_driver = {
      .uniform_tails = application_robustness.uniform_tails && follows_bounds(MemoryClass::Uniform),
      .images = application_robustness.images && follows_bounds(MemoryClass::Image),
      .texel_buffers = application_robustness.texel_buffers && follows_bounds(MemoryClass::Image),
      .storage_ends = application_robustness.storage_ends && follows_bounds(MemoryClass::Storage),
      .cooperative_matrices = application_robustness.cooperative_matrices && follows_bounds(MemoryClass::Storage)};
  guards.storage &= follows_bounds(MemoryClass::Storage) && options.bounds[MemoryClass::Storage] == Policy::Zero;
  guards.uniform &= follows_bounds(MemoryClass::Uniform);
  result.device_guards = guards;
  return result;
}

Settings::Settings(const Configuration& configuration, const Context& context) : context_(settings::describe(context)) {
  for (const Setting& described : all_settings()) {
    apply(values_, {described.key, std::string(described.default_value), Source::Default, "default"});
  }
  for (const Assignment& assignment : configuration.assignments) apply(values_, assignment);
  for (const Rule& rule : configuration.rules) {
    if (rule.applies_to(context)) add(rule);
  }
  general_ = interpret(values_);
  only_ = ShaderList{value(values_, Key::Only)};
  skip_ = ShaderList{value(values_, Key::Skip)};
  hide_ = ShaderList{value(values_, Key::Hide)};
  highlight_ = ShaderList{value(values_, Key::Highlight)};
}

void Settings::add(const Rule& rule) {
  Rule for_shaders{rule.origin};
  for (const Assignment& assignment : rule.assignments) {
    if (!rule.picks_shaders() || is_for_whole_program(assignment.key)) {
      apply(values_, assignment);
    } else if ((*this)[assignment.key].source <= assignment.source) {
      for_shaders.assignments.push_back(assignment);
    }
  }
  if (for_shaders.assignments.empty()) return;
  std::ranges::copy_if(rule.conditions, std::back_inserter(for_shaders.conditions), &Condition::picks_shaders);
  shader_rules_.push_back(std::move(for_shaders));
}

ShaderSettings Settings::for_shader(const Identity& shader) const {
  std::optional<Values> own;
  for (const Rule& rule : shader_rules_) {
    if (!rule.applies_to(shader)) continue;
    if (!own) own = values_;
    for (const Assignment& assignment : rule.assignments) apply(*own, assignment);
  }
  const auto is_in = [&](Key key, const ShaderList& usual) {
    if (!own || value(*own, key) == value(values_, key)) return usual.contains(shader);
    return ShaderList{value(*own, key)}.contains(shader);
  };
  ShaderSettings result = own ? interpret(*own) : general_;
  result.selected = is_in(Key::Only, only_) && !is_in(Key::Skip, skip_);
  if (is_in(Key::Highlight, highlight_)) {
    if (!result.selected) result = with_nothing_on(result);
    result.options.highlight = true;
  }
  result.hidden = is_in(Key::Hide, hide_);
  return result;
}

std::vector<std::string> Settings::possible(Key key) const {
  std::vector<std::string> found{value(values_, key)};
  for (const Rule& rule : shader_rules_) {
    for (const Assignment& assignment : rule.assignments) {
      if (assignment.key == key) found.push_back(assignment.value);
    }
  }
  return found;
}

bool Settings::may_be(Key key, std::string_view text) const { return std::ranges::count(possible(key), text) != 0; }

bool Settings::is_always(Key key, std::string_view text) const {
  return std::ranges::all_of(possible(key), [&](const std::string& one) { return one == text; });
}

bool Settings::may_use(MemoryClass memory, Policy policy) const {
  return may_be(key_of(memory), name(policy)) ||
         (may_be(key_of(memory), kInherit) && may_be(Key::Bounds, name(policy)));
}

bool Settings::may_use_device_guards() const {
  return may_be(Key::BoundsStorage, kInherit) && may_be(Key::Bounds, name(Policy::Zero)) &&
         may_be(Key::Report, kNone) && !is_always(Key::Only, kNone) && !is_always(Key::Skip, "all");
}

bool Settings::may_leave_out() const { return !is_always(Key::Only, "all") || !is_always(Key::Skip, kNone); }

bool Settings::may_promote() const { return may_be(Key::Atomics, "on"); }

bool Settings::may_check_addresses() const {
  return includes_memory_check(join(possible(Key::Checks), ","), "addresses", !report().empty());
}

bool Settings::may_check_descriptors() const {
  const std::string checks = join(possible(Key::Checks), ",");
  return includes_memory_check(checks, "descriptors", !report().empty()) ||
         includes_memory_check(checks, "ranges", !report().empty());
}

bool Settings::may_sanitize() const { return sanitizer_of(join(possible(Key::Checks), ",")).reports(); }

bool Settings::may_check_hangs() const { return includes_check(join(possible(Key::Checks), ","), "hangs"); }

bool Settings::may_require_subgroup_size() const { return is_live() || !is_always(Key::SubgroupSize, "driver"); }

bool Settings::may_fix(std::string_view fix) const { return std::ranges::count(possible_fixes(), fix) != 0; }

bool Settings::may_hide() const { return !is_always(Key::Hide, kNone); }

bool Settings::is_live() const { return value(values_, Key::Live) == "on"; }

std::vector<std::string> Settings::replace_dirs() const {
  std::vector<std::string> folders = possible(Key::ReplaceDir);
  std::erase(folders, kNone);
  std::ranges::sort(folders);
  folders.erase(std::ranges::unique(folders).begin(), folders.end());
  return folders;
}

std::chrono::milliseconds Settings::hang_time() const { return duration_of(value(values_, Key::HangSeconds)); }

std::vector<std::string> Settings::possible_fixes() const { return expand_fixes(join(possible(Key::Fixes), ",")); }

FeatureSet Settings::fix_features() const {
  const std::vector<std::string> names = possible_fixes();
  FeatureSet features;
  for (const Fix& fix : all_fixes()) {
    if (std::ranges::count(names, fix.name)) features.add(fix.features);
  }
  return features;
}

const Assignment& Settings::report_assignment() const {
  const Assignment& general = (*this)[Key::Report];
  if (general.value != kNone) return general;
  for (const Rule& rule : shader_rules_) {
    for (const Assignment& assignment : rule.assignments) {
      if (assignment.key == Key::Report && assignment.value != kNone) return assignment;
    }
  }
  return general.source == Source::Default && may_sanitize() ? report_for_sanitizer_ : general;
}

std::string Settings::report() const { return path_or_empty(report_assignment().value); }

Level Settings::log_level() const {
  const std::span<const Choice> levels = setting(Key::Log).choices;
  return static_cast<Level>(std::ranges::find(levels, value(values_, Key::Log), &Choice::name) - levels.begin());
}

std::string Settings::log_file() const {
  const std::string& file = value(values_, Key::LogFile);
  return file == "stderr" ? "" : file;
}

Logger Settings::open_log() const { return Logger{log_level(), log_file(), (*this)[Key::LogFile].allowed}; }

std::string Settings::describe() const {
  std::vector<std::string> items;
  for (const Assignment& assignment : values_) {
    const std::string item = std::string(setting(assignment.key).name) + "=" + assignment.value;
    if (assignment.source != Source::Default) {
      items.push_back(item + " (" + assignment.origin + ")");
    } else if (assignment.key == Key::Bounds || assignment.key == Key::Atomics) {
      items.push_back(item);
    }
  }
  for (const Rule& rule : shader_rules_) items.push_back("a rule for some shaders (" + rule.origin + ")");
  return printable(join(items, ", ")) + (context_.empty() ? "" : std::string(kContextLead) + context_);
}

}  // namespace spvguard::settings
