#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace spvguard::runner {

inline std::optional<std::string> read_whole_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace spvguard::runner
