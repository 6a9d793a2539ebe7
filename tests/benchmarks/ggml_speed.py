"""Usage: ggml_speed.py LIBRARY_FOLDER

Prints the seconds of the fastest run of a few of ggml's operations on its Vulkan backend, one a line.
"""

import ctypes
import time
from collections.abc import Callable
from typing import Any

from ggml_operations import F16, F32, Q4_K, Graph, ggml

OPERATIONS: dict[str, Callable[[Graph], Any]] = {
    "matrix product": lambda g: g.apply("mul_mat", g.values(F32, 128, 128), g.values(F32, 128, 64)),
    "f16 matrix by vector": lambda g: g.apply("mul_mat", g.values(F16, 512, 128), g.values(F32, 512, 1)),
    "q4_K matrix by vector": lambda g: g.apply("mul_mat", g.values(Q4_K, 1024, 128), g.values(F32, 1024, 1)),
    "soft_max": lambda g: g.apply("soft_max", g.values(F32, 1024, 32)),
}


def fastest_run(operation: Callable[[Graph], Any], backend: ctypes.c_void_p) -> float:
    graph = Graph()
    result = operation(graph)
    plan = graph.apply("new_graph")
    ggml("build_forward_expand", plan, result)
    graph.apply("backend_alloc_ctx_tensors", backend)
    for tensor, contents in graph.contents:
        ggml("backend_tensor_set", tensor, contents, 0, len(contents))
    times = []
    for _ in range(10):
        start = time.perf_counter()
        if ggml("backend_graph_compute", backend, plan, gives=ctypes.c_int) != 0:
            raise SystemExit("ggml could not compute a graph")
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    backend = ggml("backend_vk_init", 0)
    for name, operation in OPERATIONS.items():
        print(f"seconds {fastest_run(operation, backend)} {name}")
    ggml("backend_free", backend)


if __name__ == "__main__":
    main()
