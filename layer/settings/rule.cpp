// Parses a rule's conditions, and matches them against a program, a device and a shader.
#include "layer/settings/rule.h"

#include <algorithm>
#include <span>

#include "layer/os/text.h"
#include "layer/settings/limits.h"
#include "layer/settings/toml_value.h"
#include "layer/settings/version.h"

namespace spvguard::settings {
namespace {

struct NamedId {
  std::string_view name;
  uint32_t id;
};

// PCI vendor ids, and Khronos's for those who have none.
constexpr auto kVendors = std::to_array<NamedId>({
    {"amd", 0x1002},
    {"apple", 0x106b},
    {"arm", 0x13b5},
    {"broadcom", 0x14e4},
    {"google", 0x1ae0},
    {"imagination", 0x1010},
    {"intel", 0x8086},
    {"mesa", 0x10005},
    {"microsoft", 0x1414},
    {"nvidia", 0x10de},
    {"qualcomm", 0x5143},
    {"samsung", 0x144d},
});

// VkDriverId. An id's first name is the one that is shown.
constexpr auto kDrivers = std::to_array<NamedId>({
    {"amdgpu_pro", 1}, {"amdvlk", 2},   {"radv", 3},         {"nvidia", 4},    {"anv", 6},       {"imagination", 7},
    {"qualcomm", 8},   {"arm", 9},      {"swiftshader", 10}, {"lavapipe", 13}, {"llvmpipe", 13}, {"moltenvk", 14},
    {"turnip", 18},    {"v3dv", 19},    {"panvk", 20},       {"samsung", 21},  {"venus", 22},    {"dozen", 23},
    {"nvk", 24},       {"powervr", 25}, {"honeykrisp", 26},
});

std::span<const NamedId> ids_of(Subject subject) {
  if (subject == Subject::Vendor) return kVendors;
  return kDrivers;
}

std::string id_text(Subject subject, uint64_t id) {
  const std::span<const NamedId> ids = ids_of(subject);
  const auto named = std::ranges::find(ids, id, &NamedId::id);
  return named == ids.end() ? std::to_string(id) : std::string(named->name);
}

// The `check` functions rewrite a value in its canonical spelling. They return a problem, or an empty string.
std::string check_id(Subject subject, std::string& value) {
  std::vector<std::string_view> names;
  std::optional<uint64_t> id = parse_number(value);
  for (const NamedId& named : ids_of(subject)) {
    names.push_back(named.name);
    if (named.name == as_identifier(value)) id = named.id;
  }
  if (!id) return unknown_name("name", value, names) + ", or a number";
  value = id_text(subject, *id);
  return {};
}

std::string check_stage(std::string& value) {
  std::vector<std::string_view> names(static_cast<size_t>(Stage::Other));
  for (size_t index = 0; index < names.size(); ++index) names[index] = name(static_cast<Stage>(index));
  value = as_identifier(value);
  return stage_named(value) ? "" : unknown_name("stage", value, names);
}

std::string check(Subject subject, std::string& value) {
  switch (subject) {
    case Subject::Executable: value = std::string(trim(base_name(value))); return {};
    case Subject::SteamAppId:
      if (!parse_number(value)) return "'" + printable(value) + "' is not a number";
      value = std::to_string(*parse_number(value));
      return {};
    case Subject::ApplicationVersion:
    case Subject::EngineVersion:
    case Subject::DriverVersion:
      if (in_range({}, value).has_value()) return {};
      return "'" + printable(value) + R"(' is not a version or a range, such as "23.1" or ">=23.1, <24")";
    case Subject::Vendor:
    case Subject::Driver: return check_id(subject, value);
    case Subject::Stage: return check_stage(value);
    default: return {};
  }
}

// Elsewhere a comma does not separate values: it may be part of a program's name, or join the comparisons of a range.
bool takes_comma_lists(Subject subject) {
  return subject == Subject::SteamAppId || subject == Subject::Vendor || subject == Subject::Driver ||
         subject == Subject::Stage;
}

std::optional<Version> version_in(const Context& context, Subject subject) {
  if (subject == Subject::DriverVersion && context.device) return driver_version(*context.device);
  if (!context.application) return std::nullopt;
  if (subject == Subject::ApplicationVersion) return unpack_version(context.application->version);
  if (subject == Subject::EngineVersion) return unpack_version(context.application->engine_version);
  return std::nullopt;
}

// What the context says about a subject, or an empty string.
std::string fact(const Context& context, Subject subject) {
  if (const std::optional<Version> version = version_in(context, subject)) return version_text(*version);
  switch (subject) {
    case Subject::Executable: return context.executables.empty() ? "" : context.executables.front();
    case Subject::SteamAppId: return context.steam_app_id;
    case Subject::Application: return context.application ? context.application->name : "";
    case Subject::Engine: return context.application ? context.application->engine : "";
    case Subject::Vendor: return context.device ? id_text(subject, context.device->vendor_id) : "";
    case Subject::Driver: return context.device ? id_text(subject, context.device->driver_id) : "";
    default: return {};
  }
}

bool matches(const Context& context, Subject subject, const std::string& value) {
  if (const std::optional<Version> version = version_in(context, subject)) return in_range(*version, value) == true;
  if (subject == Subject::Executable) {
    return std::ranges::any_of(context.executables, [&](const std::string& file) {
      return matches_pattern(value, file) || matches_pattern(value + ".exe", file);
    });
  }
  const std::string known = fact(context, subject);
  return !known.empty() && matches_pattern(value, trim(known));
}

std::string_view subject_name(Subject subject) { return kSubjectNames[static_cast<size_t>(subject)]; }

}  // namespace

std::optional<Condition> Condition::parse(Subject subject, const std::vector<std::string>& values,
                                          std::vector<std::string>& problems) {
  Condition condition;
  condition.subject_ = subject;
  std::vector<std::string> mistakes;
  if (subject == Subject::Shader) {
    condition.shaders_ = ShaderList{join(values, ","), &mistakes};
    if (!condition.shaders_.empty()) condition.values_ = split(condition.shaders_.text(), ",");
  } else {
    condition.values_ = split(join(values, "\n"), takes_comma_lists(subject) ? "\n, " : "\n");
  }
  // A folder can match no program, so dropping it does not widen the rule, and the other names are kept.
  const auto is_folder = [](const std::string& value) { return base_name(value).empty(); };
  if (const auto folder = std::ranges::find_if(condition.values_, is_folder);
      subject == Subject::Executable && folder != condition.values_.end()) {
    problems.push_back("executable: '" + printable(*folder) + "' is a folder, not a program");
    std::erase_if(condition.values_, is_folder);
    if (condition.values_.empty()) return std::nullopt;
  }
  for (std::string& value : condition.values_) {
    if (subject == Subject::Shader || too_many_mistakes(mistakes)) break;
    if (std::string mistake = check(subject, value); !mistake.empty()) mistakes.push_back(std::move(mistake));
  }
  if (condition.values_.empty() && mistakes.empty()) mistakes.emplace_back("it names nothing");
  for (const std::string& mistake : mistakes) problems.push_back(std::string(subject_name(subject)) + ": " + mistake);
  return mistakes.empty() ? std::optional{std::move(condition)} : std::nullopt;
}

bool Condition::holds(const Context& context) const {
  return picks_shaders() ||
         std::ranges::any_of(values_, [&](const std::string& value) { return matches(context, subject_, value); });
}

bool Condition::holds(const Identity& shader) const {
  if (subject_ == Subject::Shader) return shaders_.contains(shader);
  return subject_ != Subject::Stage || std::ranges::any_of(shader.entry_points, [&](const EntryPointName& entry) {
           return std::ranges::count(values_, name(entry.stage)) != 0;
         });
}

std::string Condition::text() const { return std::string(subject_name(subject_)) + " = " + toml_value(values_); }

bool Rule::picks_shaders() const { return std::ranges::any_of(conditions, &Condition::picks_shaders); }

bool Rule::applies_to(const Context& context) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds(context); });
}

bool Rule::applies_to(const Identity& shader) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds(shader); });
}

std::string describe(const Context& context) {
  std::vector<std::string> facts;
  for (size_t index = 0; index < kSubjectNames.size(); ++index) {
    const std::string known = fact(context, static_cast<Subject>(index));
    if (!known.empty()) facts.push_back(std::string(kSubjectNames[index]) + " = " + toml_value({known}));
  }
  return printable(join(facts, ", "));
}

}  // namespace spvguard::settings
