// A list of shaders by hash or name, as `only`, `skip` and a profile's `shader` condition take it.
#pragma once

#include <spvguard/identity.h>

#include <cstdint>
#include <span>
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

// Whether the name holds a hash of the Direct3D shader, as those of DXVK and vkd3d-proton do. All modules with such a
// name are made from one shader. Any other name may be that of a source file with many shaders in it.
bool is_translators_name(std::string_view name);

// How a profile should name each of a program's shaders. An embedded name outlasts updates, so that is used if it is a
// translator's, or if it picks no other module. Otherwise it is the hash.
std::vector<std::string> lasting_names(std::span<const Identity> shaders);

// The same for a shader whose program's other shaders are not known.
std::string lasting_name(const Identity& shader);

}  // namespace spvguard::settings
