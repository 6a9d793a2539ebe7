#version 460
// A loop over a buffer, and workgroup memory whose indices only the specialization constants can prove.
layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const uint kLanes = 64;
layout(push_constant) uniform Push { uint columns; };
layout(binding = 0) readonly buffer Matrix { float cells[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
shared float partial[kLanes];

void main() {
  uint lane = gl_LocalInvocationID.x, row = gl_WorkGroupID.x;
  float sum = 0;
  for (uint column = lane; column < columns; column += kLanes) sum += cells[row * columns + column];
  partial[lane] = sum;
  for (uint reach = kLanes / 2; reach > 0; reach >>= 1) {
    barrier();
    if (lane < reach) partial[lane] += partial[lane + reach];
  }
  if (lane == 0) sums[row] = partial[0];
}
