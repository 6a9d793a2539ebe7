// A well-behaved shader, with dynamic indices into each kind of memory and atomics in two of them.
struct Results {
  bins: array<atomic<i32>, 8>,
  sums: array<i32>,
}

@group(0) @binding(0) var<storage> numbers: array<i32>;
@group(0) @binding(1) var<storage, read_write> results: Results;

var<workgroup> bins: array<atomic<i32>, 8>;
var<workgroup> partial: array<i32, 64>;
var<private> weights = array(3, 1, 4, 1, 5);

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u) {
  if lane < 8 {
    atomicStore(&bins[lane], 0);
  }
  workgroupBarrier();

  let number = numbers[group.x * 64 + lane];
  var turn = mat3x3f(1, 2, 3, 4, 5, 6, 7, 8, 9);
  turn[number % 3][number / 3 % 3] = 10;
  atomicAdd(&bins[number * number / 7 % 8], weights[number % 5]);
  partial[lane] = number * i32(turn[number / 9 % 3][number % 3]);

  for (var half = 32u; half > 0; half /= 2) {
    workgroupBarrier();
    if lane < half {
      partial[lane] += partial[lane + half];
    }
  }
  if lane < 8 {
    atomicAdd(&results.bins[lane], atomicLoad(&bins[lane]));
  }
  if lane == 0 {
    results.sums[2 * group.x] = partial[0];
    results.sums[2 * group.x + 1] = i32(arrayLength(&results.sums));
  }
}
