// A rule in a profile: some conditions, and the settings that apply when all of them are true.
#pragma once

#include <spvguard/identity.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layer/settings/assignment.h"
#include "layer/settings/context.h"
#include "layer/settings/shader_list.h"

namespace spvguard::settings {

// What a condition tests.
enum class Subject : uint8_t {
  Executable,
  SteamAppId,
  Application,
  ApplicationVersion,
  Engine,
  EngineVersion,
  Vendor,
  Driver,
  DriverVersion,
  Shader,
  Stage,
};

inline constexpr auto kSubjectNames =
    std::to_array<std::string_view>({"executable", "steam_app_id", "application", "application_version", "engine",
                                     "engine_version", "vendor", "driver", "driver_version", "shader", "stage"});

class Condition {
 public:
  // The condition is true if any of `values` matches. If one has a mistake, this adds problems and returns nothing.
  static std::optional<Condition> parse(Subject subject, const std::vector<std::string>& values,
                                        std::vector<std::string>& problems);

  Subject subject() const { return subject_; }
  const std::vector<std::string>& values() const { return values_; }
  bool picks_shaders() const { return subject_ == Subject::Shader || subject_ == Subject::Stage; }

  // A condition is about either the context or the shader. Each overload returns true for the other kind.
  bool holds(const Context& context) const;
  bool holds(const Identity& shader) const;

  // As a line of a profile.
  std::string text() const;

 private:
  Subject subject_ = Subject::Executable;
  std::vector<std::string> values_;
  ShaderList shaders_;
};

struct Rule {
  std::string origin;  // The file and line.
  std::vector<Condition> conditions;
  std::vector<Assignment> assignments;

  bool picks_shaders() const;
  bool applies_to(const Context& context) const;
  bool applies_to(const Identity& shader) const;
};

// The conditions that would match this context, as printable text: `executable = "Game.exe", vendor = "amd"`.
std::string describe(const Context& context);

}  // namespace spvguard::settings
