// The pass that guards the numbers which task and mesh shaders hand to the hardware.
#pragma once

namespace spvguard {

struct PassContext;

void guard_mesh_outputs(PassContext& context);

}  // namespace spvguard
