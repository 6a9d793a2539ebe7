// Tells `spvguard run` which of the program's shaders have checks, so that it can say what an empty report is worth.
#pragma once

namespace spvguard::layer {

struct Device;
struct Shader;

// Call this when a pipeline or a shader object uses the shader. Creating a module is too early: it may never be used,
// and a pipeline's layout lets more of it be checked.
void post_coverage(const Device& device, const Shader& shader) noexcept;

// Posts an event if the device's settings turn off all checks, or leave out all shaders.
void post_coverage(const Device& device);

}  // namespace spvguard::layer
