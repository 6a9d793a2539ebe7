#version 460
// Indices that come from a buffer, so that nothing is known about them.
layout(local_size_x = 64) in;
struct Vertex { vec4 position, color; };
layout(binding = 0) readonly buffer Corners { uint corners[]; };
layout(binding = 1) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 2) writeonly buffer Normals { vec4 normals[]; };

void main() {
  uint face = gl_GlobalInvocationID.x;
  vec3 a = vertices[corners[3 * face]].position.xyz;
  vec3 b = vertices[corners[3 * face + 1]].position.xyz;
  vec3 c = vertices[corners[3 * face + 2]].position.xyz;
  vec3 normal = cross(b - a, c - a);
  normals[face] = vec4(normalize(normal), length(normal) / 2);
}
