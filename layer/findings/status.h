// The status file. Through it the layer tells `spvguard run` or `spvguard test` whether it really checked the program,
// so that an empty report is not mistaken for a clean one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "layer/findings/coverage.h"

namespace spvguard {

// Names a file that exists. The layer appends a line to it for each event.
inline constexpr const char* kStatusFileVariable = "SPVGUARD_STATUS_FILE";

enum class StatusEvent {
  Loaded,     // An instance was created under the layer.
  Reporting,  // A device counts failed checks. The detail is its name.
  // Failed checks may go unreported: a device lacks a feature, the slots ran out, a shader could not be rewritten, or
  // the report cannot be written. The detail says which, as a sentence for the user.
  Incomplete,
  Shader,      // A pipeline or a shader object uses one. The detail is its ShaderCoverage as text.
  BoundsOff,   // A device's settings turn off the checks of every class of memory.
  AllLeftOut,  // A device's `only` or `skip` leaves out every shader.
  Report,      // A device was created. The detail is its `report` setting, and is empty if that is `none`.
};

bool status_is_wanted() noexcept;

// Does nothing unless the variable is set. Any thread may call it.
void post_status(StatusEvent event, std::string_view detail = {}) noexcept;

// The events of all processes. Each text is printable and is listed once.
struct RunStatus {
  bool loaded = false, bounds_off = false, all_left_out = false;
  size_t instances = 0;
  std::vector<std::string> reporting_devices;
  std::vector<std::string> reports;     // The details of the Report events.
  std::vector<std::string> gaps;        // The details of the Incomplete events.
  std::vector<ShaderCoverage> shaders;  // One shader may be there in several versions.
  std::string error;                    // Set if events were lost. A missing event then proves nothing.
};

RunStatus read_status(const std::string& path);

}  // namespace spvguard
