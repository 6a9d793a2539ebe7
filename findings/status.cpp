#include "findings/status.h"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <new>
#include <set>

#include "findings/file.h"
#include "settings/text.h"

namespace spvguard {
namespace {

std::string_view prefix(StatusEvent event) {
  return std::to_array<std::string_view>({"loaded ", "reporting ", "incomplete "})[static_cast<size_t>(event)];
}

}  // namespace

void post_status(StatusEvent event, std::string_view detail) noexcept {
  const char* path = secure_getenv(kStatusFileVariable);
  if (!path) return;
  const LockedFile file(path, O_WRONLY | O_APPEND);
  if (!file.is_open()) return;
  try {
    file.write(std::string(prefix(event)) + settings::printable(detail) + '\n');
  } catch (const std::bad_alloc&) {
    file.write(prefix(event));
    file.write("(the layer ran out of memory)\n");
  }
}

RunStatus read_status(const std::string& path) {
  const std::string text = LockedFile(path, O_RDONLY).read_all().value_or("");
  RunStatus status;
  std::set<std::string_view> seen;
  for (const std::string_view line : split_lines(text)) {
    if (!seen.insert(line).second) continue;
    const auto collect = [&](StatusEvent event, std::vector<std::string>& details) {
      if (line.starts_with(prefix(event))) details.push_back(settings::printable(line.substr(prefix(event).size())));
    };
    status.loaded |= line.starts_with(prefix(StatusEvent::Loaded));
    collect(StatusEvent::Reporting, status.reporting_devices);
    collect(StatusEvent::Incomplete, status.gaps);
  }
  return status;
}

}  // namespace spvguard
