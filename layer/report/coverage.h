// Tells `spvguard run` how much of the program's code can give findings.
#pragma once

namespace spvguard::layer {

struct Device;
struct Shader;

// For a shader that goes into a pipeline or a shader object. A module alone says too little: it may never be used, and
// its pipeline's layout lets more of it be guarded.
void post_coverage(const Device& device, const Shader& shader) noexcept;

// Says so if the device's settings leave no shader any check.
void post_coverage(const Device& device);

}  // namespace spvguard::layer
