// Tells which accesses are of memory that a workgroup's invocations share, and how they touch it.
#pragma once

#include "core/analysis/pointer_paths.h"

namespace spvguard {

// As the application wrote it, before atomic promotion.
enum AccessKind : uint8_t { kAtomicRead = 1, kPlainRead = 2, kAtomicWrite = 4, kPlainWrite = 8 };

// Whether it is a load, store or atomic of workgroup memory or of a storage buffer.
bool is_shared_access(const Module& module, PointerPaths& paths, const Instruction& instruction);

AccessKind access_kind(const Module& module, const Instruction& access);

// Whether a barrier can order it: it is of workgroup memory, or of a buffer that is coherent.
bool is_coherent_access(const Module& module, const Instruction& access, const Path& path);

}  // namespace spvguard
