// Stops the reading of a file that is nearly all mistakes.
#include "layer/settings/limits.h"

#include "layer/os/text.h"

namespace spvguard::settings {

bool too_many_mistakes(std::vector<std::string>& problems, size_t first, const std::string& origin) {
  if (problems.size() - first < kMaxMistakes) return false;
  problems.push_back((origin.empty() ? "" : printable(origin) + ": ") + "the rest is ignored after " +
                     std::to_string(kMaxMistakes) + " mistakes");
  return true;
}

}  // namespace spvguard::settings
