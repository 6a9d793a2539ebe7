// Says how much of an image instruction's vectors it really uses. Translators pass longer ones, with anything in the
// rest.
#pragma once

#include <optional>

#include "core/ir/module.h"

namespace spvguard {

// For an instruction whose operands 0 and 1 are an image and a coordinate. Nothing for any other.
std::optional<uint32_t> used_coordinates(const Module& module, const Instruction& instruction);

// The components of a coordinate that are a direction in the image, and so have derivatives.
uint32_t axes_of(const Module& module, Id image);

// The components of the image's format. Nothing if the shader does not say.
std::optional<uint32_t> texel_components(const Module& module, Id image);

}  // namespace spvguard
