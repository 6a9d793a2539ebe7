"""piglit's shader tests through Zink. They check their own pictures and buffers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from graphics import GUARD_ALL, ZINK
from machine import MULTIARCH
from program import Program
from running import Failure, Run

PIGLIT = Path("/usr/lib") / MULTIARCH / "piglit"

WELL_BEHAVED = [
    "arb_arrays_of_arrays/execution/atomic_counters/fs-indirect-index",
    "arb_arrays_of_arrays/execution/sampler/?s-struct-non*",
    "arb_arrays_of_arrays/execution/tessellation/tcs-tes-patch",
    "arb_arrays_of_arrays/execution/ubo/fs-mixed-const-nonconst",
    "arb_compute_shader/execution/basic-ssbo",
    "arb_compute_shader/execution/shared-atomic[AE]*-int",
    "arb_compute_shader/execution/simple-barrier-atomics",
    "arb_gl_spirv/execution/ssbo/unsized-array*",
    "arb_gpu_shader5/execution/sampler_array_indexing/?s-simple",
    "arb_gpu_shader5/execution/ubo_array_indexing/?s-simple",
    "arb_shader_atomic_counter_ops/execution/*",
    "arb_shader_image_load_store/execution/*",
    "arb_shader_storage_buffer_object/execution/ssbo-atomic[AEM]*-int",
    "arb_uniform_buffer_object/execution/fs-array-of-structs-std140-indirect",
    "glsl-1.30/execution/clipping/vs-clip-distance-all-planes-enabled",
    "glsl-1.50/execution/unsized-in-*-interface-block-gs",
]
# Zink 22 fails these without the layer.
NEEDING_ZINK_26 = [
    "arb_arrays_of_arrays/execution/image_store/*non-const*",
    "arb_shader_storage_buffer_object/execution/ssbo-atomicCompSwap-int",
]
OVERRUNNING = [
    "glsl-1.20/execution/array_bounds/glsl-array-bounds-04",
    "glsl-1.50/execution/variable-indexing/gs-input-array-float-index-rd",
]
OVERRUNS = [
    {"stage": "vertex", "operation": "read", "index": 20, "length": 4},
    # Mesa turns `i >= 16 ? m2[i - 16] : m1[i]` into two loads and a select.
    {"stage": "geometry", "operation": "read", "variable": "m1", "length": 16},
    {"stage": "geometry", "operation": "read", "variable": "m2", "length": 15},
]


def shader_tests(run: Run, patterns: Sequence[str]) -> str:
    passed = []
    for pattern in patterns:
        files = sorted(PIGLIT.glob(f"tests/spec/{pattern}.shader_test"))
        if not files:
            raise Failure(f"piglit has no test named {pattern}")
        for file in files:
            output = run.execute([PIGLIT / "bin/shader_runner", file, "-auto", "-fbo"],
                                 ZINK | {"PIGLIT_PLATFORM": "glx", "PIGLIT_SOURCE_DIR": str(PIGLIT)})
            # Its status is also 0 when it skips a test.
            if '"result": "pass"' not in output:
                raise Failure(f"{file} did not pass")
            passed.append(file.name)
    return "\n".join(passed)


INSTALL = "install_packages piglit libgl1-mesa-dri"

PROGRAMS = [
    Program("piglit-zink22", "arrays, buffers, images and atomics", INSTALL, "system",
            partial(shader_tests, patterns=WELL_BEHAVED), settings=GUARD_ALL),
    Program("piglit-zink26", "the same and more, with two tests that overrun", INSTALL, "current",
            partial(shader_tests, patterns=WELL_BEHAVED + NEEDING_ZINK_26 + OVERRUNNING), settings=GUARD_ALL,
            faults=OVERRUNS),
]
