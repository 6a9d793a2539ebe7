// Asks Mesa's RADV what it makes of a compute shader. RADV compiles for a named chip with no GPU present.
#pragma once

#include <spvguard/words.h>

#include <cstdint>
#include <optional>
#include <string>

#include "layer/os/environment.h"

namespace spvguard::cost {

struct Counts {
  uint64_t instructions = 0, branches = 0;
};

// Why RADV cannot be used on this machine. Nothing if it can.
std::optional<std::string> reason_to_skip();

// Builds a pipeline in a process of its own, with `variables` added to the environment. The layout has four storage
// buffers in set 0, an array of 1024 at set 1, and 128 bytes of push constants. Throws if that fails.
Counts compile(const Words& module, bool is_robust_application, const Environment& variables);

}  // namespace spvguard::cost
