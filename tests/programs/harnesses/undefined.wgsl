// What WGSL defines and SPIR-V does not. Operands come from the buffer, so that no compiler folds them.
@group(0) @binding(0) var<storage> n: array<i32>;
@group(0) @binding(1) var<storage, read_write> results: array<i32>;

var<workgroup> leftover: array<i32, 64>;

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3u) {
  let found = leftover[n[group.x]] | leftover[n[5]];
  leftover[n[5]] = 41;
  results[group.x] = found;
  if group.x != 0 {
    return;
  }

  let lowest = n[1] << u32(n[31]);
  var table = array(21, 22, 23);
  table[n[70]] = 0;
  results[4] = n[90] / n[0];
  results[5] = i32(u32(n[91]) / u32(n[0]));
  results[6] = i32(u32(n[92]) % u32(n[0]));
  results[7] = lowest / -n[1];
  results[8] = -n[17] % n[5];
  results[9] = n[3] << u32(n[34]);
  results[10] = i32(f32(n[200]) * 1e20);
  results[11] = i32(u32(f32(-n[9])));
  results[12] = extractBits(-n[77], u32(n[28]), u32(n[12]));
  results[13] = insertBits(n[0], n[255], u32(n[30]), u32(n[40]));
  results[14] = clamp(n[6], n[9], n[2]);
  results[15] = table[n[0]] + table[n[1]];
}
