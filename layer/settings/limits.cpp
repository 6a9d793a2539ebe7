#include "layer/settings/limits.h"

namespace spvguard::settings {

bool gives_up(std::vector<std::string>& problems, size_t first, const std::string& origin) {
  if (problems.size() - first < kMaxMistakes) return false;
  problems.push_back((origin.empty() ? "" : printable(origin) + ": ") + "the rest is ignored after " +
                     std::to_string(kMaxMistakes) + " mistakes");
  return true;
}

}  // namespace spvguard::settings
