#version 460
// Shaped like a translated Direct3D shader: raw words, in buffers that are chosen from a heap of descriptors.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint source, forces, target; float seconds; };
layout(set = 1, binding = 0) buffer Raw { uint words[]; } heap[];

#define LOAD(slot, i) uintBitsToFloat(uvec3(heap[slot].words[i], heap[slot].words[i + 1], heap[slot].words[i + 2]))

void main() {
  uint particle = gl_GlobalInvocationID.x * 8;
  uint field = heap[source].words[particle + 3] * 3;
  vec3 velocity = LOAD(source, particle + 4) + seconds * LOAD(forces, field);
  uvec3 position = floatBitsToUint(LOAD(source, particle) + seconds * velocity);
  heap[target].words[particle] = position.x;
  heap[target].words[particle + 1] = position.y;
  heap[target].words[particle + 2] = position.z;
}
