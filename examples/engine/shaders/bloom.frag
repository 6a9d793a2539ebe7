#version 460

#ifndef RADIUS
#define RADIUS 3
#endif

layout(binding = 0) uniform sampler2D hdr;
layout(push_constant) uniform Push { float strength; };
layout(location = 0) out vec4 colour;

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy), last = textureSize(hdr, 0) - 1;
  vec3 halo = vec3(0);
  for (int y = -RADIUS; y <= RADIUS; ++y) {
    for (int x = -RADIUS; x <= RADIUS; ++x) {
      halo += max(texelFetch(hdr, clamp(pixel + ivec2(x, y), ivec2(0), last), 0).rgb - 1, 0);
    }
  }
  colour = vec4(texelFetch(hdr, pixel, 0).rgb + halo * strength / ((2 * RADIUS + 1) * (2 * RADIUS + 1)), 1);
}
