// Finds the accesses of workgroup memory and storage buffers that may be part of a race, grouped by their memory.
#pragma once

#include "core/analysis/shared_accesses.h"
#include "core/passes/checks/shadow/sanitizer_context.h"
#include "core/passes/checks/shadow/scalar_offsets.h"

namespace spvguard::checks {

struct RacingAccess {
  Instruction* instruction;
  Id function;
  const Path* path;
  AccessKind kind;
  Id block;
  ScalarOffset offset;
  uint32_t scalars;
  Id descriptor = 0;     // Its index in an array of buffers.
  Id address = 0;        // The device address that `offset` is from.
  uint32_t company = 0;  // The kinds of access that its memory can have between the same barriers.
};

struct RacingMemory {
  std::optional<uint32_t> scalars;  // Nothing for a buffer.
  std::vector<RacingAccess> accesses;
};

// It adds a remark for each access that cannot be checked.
std::vector<RacingMemory> find_racing_accesses(SanitizerContext& context, PointerPaths& paths);

}  // namespace spvguard::checks
