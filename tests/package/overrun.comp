#version 450
// With index 2, this reads past_array, which is 99, or 0 if it is guarded.
layout(binding = 0) buffer Data {
  uint divisor, index, quotient, element;
  uint array[2];
  uint past_array;
};

void main() { element = array[index]; }
