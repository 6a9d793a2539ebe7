// Writes and reads the status file, which has a line for each event: a keyword, then the detail. A write that fails
// sets the file's flag.
#include "layer/findings/status.h"

#include <array>
#include <new>
#include <set>

#include "layer/os/environment.h"
#include "layer/os/locked_file.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

std::string_view prefix(StatusEvent event) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"loaded ", "reporting ", "incomplete ", "shader ", "bounds_off ", "all_left_out ", "report "});
  return kPrefixes[static_cast<size_t>(event)];
}

bool write_event(const LockedFile& file, StatusEvent event, std::string_view detail) noexcept {
  try {
    return file.write(std::string(prefix(event)) + printable(detail) + '\n');
  } catch (const std::bad_alloc&) {
    return file.write(prefix(event == StatusEvent::Shader ? StatusEvent::Incomplete : event)) &&
           file.write("(the layer ran out of memory)\n");
  }
}

}  // namespace

bool status_is_wanted() noexcept { return current_variable(kStatusFileVariable) != nullptr; }

void post_status(StatusEvent event, std::string_view detail) noexcept {
  const char* path = current_variable(kStatusFileVariable);
  if (!path) return;
  const LockedFile file(path, OpenMode::Append);
  if (file.is_open() && !write_event(file, event, detail)) file.set_flag();
}

RunStatus read_status(const std::string& path) {
  const LockedFile file(path, OpenMode::Read);
  const std::string text = file.read().value_or("");
  RunStatus status;
  if (!file.is_open()) status.error = "the temporary file " + printable(path) + " is gone";
  if (file.has_flag()) {
    status.error = "the layer could not write to " + printable(path) +
                   ": the temporary folder is full, or the program limits the size of its files";
  }
  std::set<std::string_view> seen;
  for (const std::string_view line : split_lines(text)) {
    status.instances += line.starts_with(prefix(StatusEvent::Loaded)) ? 1 : 0;
    if (!seen.insert(line).second) continue;
    const auto collect = [&](StatusEvent event, std::vector<std::string>& details) {
      if (line.starts_with(prefix(event))) details.push_back(printable(line.substr(prefix(event).size())));
    };
    status.loaded |= line.starts_with(prefix(StatusEvent::Loaded));
    status.bounds_off |= line.starts_with(prefix(StatusEvent::BoundsOff));
    status.all_left_out |= line.starts_with(prefix(StatusEvent::AllLeftOut));
    if (const std::string_view start = prefix(StatusEvent::Shader); line.starts_with(start)) {
      if (auto coverage = coverage_from_text(line.substr(start.size()))) status.shaders.push_back(std::move(*coverage));
    }
    collect(StatusEvent::Reporting, status.reporting_devices);
    collect(StatusEvent::Report, status.reports);
    collect(StatusEvent::Incomplete, status.gaps);
  }
  return status;
}

}  // namespace spvguard
