#version 460
// Neighbouring indices, which can share one test.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { float weights[7]; uint first; };
layout(binding = 0) readonly buffer Source { float samples[]; };
layout(binding = 1) writeonly buffer Target { float filtered[]; };

void main() {
  uint i = first + gl_GlobalInvocationID.x;
  float sum = weights[0] * samples[i] + weights[1] * samples[i + 1] + weights[2] * samples[i + 2];
  for (uint k = 3; k < 7; ++k) sum += weights[k] * samples[i + k];
  filtered[i] = sum;
}
