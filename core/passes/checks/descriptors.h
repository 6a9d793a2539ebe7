// The pass that checks each use of a descriptor against what is really bound: `descriptors` and `ranges`.
#pragma once

namespace spvguard {

struct PassContext;

// Call it before the bounds pass, whose queries of lengths and sizes must not reach a bad descriptor either.
void check_descriptors(PassContext& context);

}  // namespace spvguard
