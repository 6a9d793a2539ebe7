#version 460
#extension GL_GOOGLE_include_directive : require
#include "lights.glsl"

layout(binding = 0) uniform Scene {
  vec3 ambient;
  uint light_count;
  Light lights[3];
};
layout(location = 0) out vec4 colour;

void main() {
  vec3 sum = ambient;
  for (uint i = 0; i < light_count; ++i) sum += glow(lights[i], gl_FragCoord.xy);
  colour = vec4(sum, 1);
}
