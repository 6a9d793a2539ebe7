// Finds the loads that may come after a store to the same buffer.
//
// Under robustBufferAccess2, an out-of-bounds load may give what the invocation stored at that place before, since a
// compiler may pass the value along without touching memory. Such a load cannot be left to the device as it is.
#pragma once

#include <unordered_set>

#include "core/analysis/pointer_paths.h"

namespace spvguard::bounds {

// The result ids of those loads from storage buffers. Call it before any function changes.
std::unordered_set<Id> loads_after_stores(const Module& module, PointerPaths& paths);

}  // namespace spvguard::bounds
