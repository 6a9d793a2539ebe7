#include "core/fixes.h"

namespace spvguard {

std::span<const Fix> all_fixes() { return {}; }
std::span<const Preset> all_presets() { return {}; }

}  // namespace spvguard
