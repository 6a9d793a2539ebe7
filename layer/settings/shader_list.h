// A list of shaders by hash or name, as `only`, `skip` and a profile's `shader` condition take it.
#pragma once

#include <spvguard/identity.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spvguard::settings {

class ShaderList {
 public:
  ShaderList() = default;

  // A comma list of hashes, ranges of hashes (LOW-HIGH, both included) and names, or `all`, or `none`.
  explicit ShaderList(std::string_view text, std::vector<std::string>* problems = nullptr);

  bool empty() const { return ranges_.empty() && names_.empty(); }
  bool contains(const Identity& shader) const;

  // The canonical spelling.
  std::string text() const;

 private:
  // Gives a problem, or an empty string.
  std::string add(const std::string& item);

  std::vector<std::pair<uint64_t, uint64_t>> ranges_;
  std::vector<std::string> names_;
};

}  // namespace spvguard::settings
