"""Usage: wgpu_compute.py FILE.wgsl

Runs four workgroups of a shader on wgpu. Binding 0 holds the numbers 0 to 255, and binding 1's 16 are printed.
"""

import importlib
import sys
from array import array
from pathlib import Path

# It is installed only where this runs, so a type checker cannot follow a plain import.
wgpu = importlib.import_module("wgpu")

device = wgpu.gpu.request_adapter_sync().request_device_sync()
numbers, results = (device.create_buffer_with_data(data=array("i", values), usage="STORAGE|COPY_SRC")
                    for values in (list(range(256)), [0] * 16))
module = device.create_shader_module(code=Path(sys.argv[1]).read_text())
pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})
entries = [{"binding": binding, "resource": {"buffer": buffer}} for binding, buffer in enumerate((numbers, results))]

commands = device.create_command_encoder()
dispatch = commands.begin_compute_pass()
dispatch.set_pipeline(pipeline)
dispatch.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
dispatch.dispatch_workgroups(4)
dispatch.end()
device.queue.submit([commands.finish()])
print(*device.queue.read_buffer(results).cast("i"))
