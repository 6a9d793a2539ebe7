// How the layer tells whoever started the program whether an empty report means that nothing was found.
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
  // Failed checks may go unreported: a device lacks a feature, slots ran out, a shader went to the driver as it came,
  // the report cannot be written. The detail says which, as a sentence for the user.
  Incomplete,
  Shader,      // A pipeline or a shader object uses one. The detail is its ShaderCoverage as text.
  BoundsOff,   // A device's settings turn off the checks of every class of memory.
  AllLeftOut,  // A device's `only` or `skip` leaves out every shader.
};

bool status_is_wanted() noexcept;

// Does nothing unless the variable is set. Any thread may call it.
void post_status(StatusEvent event, std::string_view detail = {}) noexcept;

// The events of all processes. Each text is printable and is listed once.
struct RunStatus {
  bool loaded = false, bounds_off = false, all_left_out = false;
  std::vector<std::string> reporting_devices;
  std::vector<std::string> gaps;
  std::vector<ShaderCoverage> shaders;  // One shader may be there in several versions.
  std::string error;                    // Not empty if events were lost, so that an absent one means nothing.
};

RunStatus read_status(const std::string& path);

}  // namespace spvguard
