// Each workgroup reads its memory before writing it. WGSL promises zeros.
@group(0) @binding(0) var<storage> numbers: array<i32>;
@group(0) @binding(1) var<storage, read_write> results: array<i32, 16>;

var<workgroup> scratch: array<i32, 4>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(global_invocation_id) id: vec3u) {
  results[id.x] = scratch[lane];
  workgroupBarrier();
  scratch[3 - lane] = numbers[id.x + 100];
}
