// The errors for a module that is past a limit.
#include "core/ir/limits.h"

#include "core/ir/spirv.h"

namespace spvguard {

void Budget::refuse_growth() {
  throw BadModule("rewriting it would add more than the limit of 16 MiB and 64 times its size, or of 256 MiB");
}

void Budget::refuse_work() { throw BadModule("analysing it takes more work than the limit for a module of its size"); }

void Budget::refuse_depth() { throw BadModule("a type that has to be taken apart nests past the limit of 32 levels"); }

}  // namespace spvguard
