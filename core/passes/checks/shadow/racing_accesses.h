// Finds the accesses of workgroup memory and storage buffers that may be part of a race, grouped by their memory.
#pragma once

#include "core/passes/checks/shadow/sanitizer_context.h"
#include "core/passes/checks/shadow/scalar_offsets.h"

namespace spvguard::checks {

// As the application wrote it, before atomic promotion.
enum AccessKind : uint8_t { kAtomicRead = 1, kPlainRead = 2, kAtomicWrite = 4, kPlainWrite = 8 };

struct RacingAccess {
  Instruction* instruction;
  Id function;
  const Path* path;
  AccessKind kind;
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
