#version 450
// Averages each row's scores. The planted fault: a row with no scores divides by zero.
layout(local_size_x = 4) in;

struct Row {
  uint count;
  uint scores[3];
  uint average;
};

layout(binding = 0) buffer Table { Row rows[]; };

void main() {
  const uint row = gl_GlobalInvocationID.x;
  const uint count = rows[row].count;
  uint total = 0;
  for (uint i = 0; i < count; ++i) total += rows[row].scores[i];
  rows[row].average = total / count;
}
