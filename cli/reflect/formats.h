// The two formats in which `spvguard reflect` prints: JSON and tables. docs/reference/reflection.md describes them.
#pragma once

#include <spvguard/reflect.h>

#include <string>
#include <vector>

namespace spvguard::cli {

struct ReflectedFile {
  std::string file;
  Reflection reflection;
};

std::string reflection_json(const std::vector<ReflectedFile>& files);
std::string reflection_table(const std::vector<ReflectedFile>& files);

inline DefaultLayout common_layout(const std::vector<ReflectedFile>& files) {
  std::vector<ReflectedEntryPoint> all;
  for (const auto& [file, reflection] : files) {
    all.insert(all.end(), reflection.entry_points.begin(), reflection.entry_points.end());
  }
  return default_layout(all);
}

template <typename Enum>
std::vector<std::string_view> names_of(const std::vector<Enum>& values) {
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const Enum value : values) names.push_back(name(value));
  return names;
}

}  // namespace spvguard::cli
