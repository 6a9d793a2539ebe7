// Usage: node dawn.mjs FILE.wgsl [DAWN_FLAG]...
// Runs four workgroups of a shader on Dawn. Binding 0 holds the numbers 0 to 255, and binding 1's 16 are printed.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

// Unlike import, require looks in NODE_PATH.
const webgpu = await import(createRequire(import.meta.url).resolve('webgpu'));
const { GPUBufferUsage: Usage, GPUMapMode } = webgpu.globals;
const [file, ...flags] = process.argv.slice(2);

// Dawn's instance must outlive the device, so the garbage collector may not have it.
globalThis.instance = webgpu.create([...flags, 'backend=vulkan']);
const adapter = await globalThis.instance.requestAdapter();
const device = await adapter.requestDevice();
device.pushErrorScope('validation');

const [numbers, results] = [Int32Array.from({ length: 256 }, (_, i) => i), new Int32Array(16)].map((values) => {
  const usage = Usage.STORAGE | Usage.COPY_SRC;
  const buffer = device.createBuffer({ size: values.byteLength, usage, mappedAtCreation: true });
  new Int32Array(buffer.getMappedRange()).set(values);
  buffer.unmap();
  return buffer;
});
const staging = device.createBuffer({ size: results.size, usage: Usage.COPY_DST | Usage.MAP_READ });

const compute = { module: device.createShaderModule({ code: readFileSync(file, 'utf8') }) };
const pipeline = device.createComputePipeline({ compute, layout: 'auto' });
const entries = [numbers, results].map((buffer, binding) => ({ binding, resource: { buffer } }));

const commands = device.createCommandEncoder();
const dispatch = commands.beginComputePass();
dispatch.setPipeline(pipeline);
dispatch.setBindGroup(0, device.createBindGroup({ entries, layout: pipeline.getBindGroupLayout(0) }));
dispatch.dispatchWorkgroups(4);
dispatch.end();
commands.copyBufferToBuffer(results, 0, staging, 0, results.size);
device.queue.submit([commands.finish()]);

const error = await device.popErrorScope();
if (error) {
  console.error(error.message);
} else {
  await staging.mapAsync(GPUMapMode.READ);
  console.log(new Int32Array(staging.getMappedRange()).join(' '));
}
device.destroy();
process.exit(error ? 1 : 0);
