// Parses `name = value` into an Assignment.
#include "layer/settings/assignment.h"

#include "layer/os/text.h"

namespace spvguard::settings {

std::optional<Assignment> parse_assignment(std::string_view name, std::string_view text, Source source,
                                           const std::string& origin, std::vector<std::string>& problems) {
  const std::optional<Key> key = key_named(name);
  const Parsed parsed = key ? parse_value(*key, text) : Parsed{std::nullopt, {unknown_setting(lower_case(name))}};
  for (const std::string& problem : parsed.problems) problems.push_back(printable(origin) + ": " + problem);
  if (!parsed.value) return std::nullopt;
  return Assignment{*key, *parsed.value, source, origin};
}

bool names_a_path(const Assignment& assignment) {
  const Kind kind = setting(assignment.key).kind;
  return assignment.value != kNone && (kind == Kind::Folder || (kind == Kind::File && assignment.value != "stderr"));
}

std::optional<OutputKind> output_kind(const Assignment& assignment) {
  if (!names_a_path(assignment)) return std::nullopt;
  switch (assignment.key) {
    case Key::LogFile: return OutputKind::Log;
    case Key::Report: return OutputKind::Report;
    case Key::DumpDir: return OutputKind::Dumps;
    default: return std::nullopt;
  }
}

}  // namespace spvguard::settings
