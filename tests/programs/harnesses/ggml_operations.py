"""Usage: ggml_operations.py LIBRARY_FOLDER [OPERATION]...

Runs operations on ggml's Vulkan backend, and prints a digest of each result. It fails if one is far from the CPU
backend's. Most sizes are odd, so that the shaders' edge cases run.
"""

import ctypes
import hashlib
import math
import random
import sys
from array import array
from collections.abc import Callable
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p
from typing import Any

F32, F16, Q4_0, Q8_0, Q4_K, Q6_K, IQ4_NL, I32 = 0, 1, 2, 8, 12, 14, 20, 26
# The squared error over the squared result. The CPU backend also quantizes the second factor of a product.
TOLERANCE = 5e-4

LIBRARIES = [ctypes.CDLL(f"{sys.argv[1]}/libggml-{part}.so") for part in ("base", "cpu", "vulkan")]


def ggml(name: str, *arguments: Any, gives: Any = c_void_p) -> Any:
    """Calls ggml_NAME. Python's integers pass as 64 bits, which also suits an int in a register."""
    function = next(getattr(library, f"ggml_{name}") for library in LIBRARIES if hasattr(library, f"ggml_{name}"))
    function.restype = gives
    wrap: dict[type, Callable[[Any], Any]] = {int: c_int64, float: c_float}
    result = function(*(wrap[type(argument)](argument) if type(argument) in wrap else argument
                        for argument in arguments))
    return c_void_p(result) if gives is c_void_p else result


class InitParams(ctypes.Structure):
    _fields_ = [("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool)]


class Graph:
    """Tensors, with the same pseudo-random contents each time."""

    def __init__(self) -> None:
        self.context = ggml("init", InitParams(1 << 22, None, True))
        self.random = random.Random(1)
        self.contents: list[tuple[c_void_p, bytes]] = []

    def tensor(self, kind: int, shape: tuple[int, ...], contents: bytes) -> c_void_p:
        tensor: c_void_p = self.apply("new_tensor", kind, len(shape), (c_int64 * len(shape))(*shape))
        self.contents.append((tensor, contents))
        return tensor

    def values(self, kind: int, columns: int, *others: int) -> c_void_p:
        rows = math.prod(others)
        floats = array("f", (self.random.uniform(-1, 1) for _ in range(rows * columns))).tobytes()
        packed = ctypes.create_string_buffer(len(floats))
        size = ggml("quantize_chunk", kind, floats, packed, 0, rows, columns, None, gives=c_size_t)
        return self.tensor(kind, (columns, *others), packed.raw[:size])

    def indices(self, limit: int, columns: int, rows: int = 1) -> c_void_p:
        chosen = [index for _ in range(rows) for index in self.random.sample(range(limit), columns)]
        return self.tensor(I32, (columns, rows), array("i", chosen).tobytes())

    def apply(self, operation: str, *arguments: Any) -> Any:
        return ggml(operation, self.context, *arguments)

    def compute(self, backend: c_void_p, result: c_void_p) -> bytes:
        graph = self.apply("new_graph")
        ggml("build_forward_expand", graph, result)
        memory = self.apply("backend_alloc_ctx_tensors", backend)
        for tensor, contents in self.contents:
            ggml("backend_tensor_set", tensor, contents, 0, len(contents))
        if ggml("backend_graph_compute", backend, graph, gives=c_int) != 0:
            sys.exit("ggml could not compute a graph")
        output = ctypes.create_string_buffer(ggml("nbytes", result, gives=c_size_t))
        ggml("backend_tensor_get", result, output, 0, len(output))
        ggml("backend_buffer_free", memory)
        return output.raw


Operation = Callable[[Graph], Any]


def product(kind: int, depth: int, columns: int) -> Operation:
    return lambda g: g.apply("mul_mat", g.values(kind, depth, 37), g.values(F32, depth, columns))


OPERATIONS: dict[str, Operation] = {
    "add": lambda g: g.apply("add", g.values(F32, 67, 5, 3), g.values(F32, 67, 1, 3)),
    "gelu": lambda g: g.apply("gelu", g.values(F32, 515, 3)),
    "rms_norm": lambda g: g.apply("rms_norm", g.values(F32, 333, 7), 1e-5),
    "soft_max": lambda g: g.apply("soft_max", g.values(F32, 1031, 5)),
    "sum_rows": lambda g: g.apply("sum_rows", g.values(F32, 201, 9)),
    "transpose": lambda g: g.apply("cont", g.apply("transpose", g.values(F32, 45, 71))),
    "concat": lambda g: g.apply("concat", g.values(F32, 11, 6), g.values(F32, 11, 9), 1),
    "rope": lambda g: g.apply("rope", g.values(F32, 64, 3, 5), g.indices(100, 5), 64, 0),
    "argsort": lambda g: g.apply("cast", g.apply("argsort", g.values(F32, 75, 3), 0), F32),
    "get_rows_q4_0": lambda g: g.apply("get_rows", g.values(Q4_0, 96, 20), g.indices(20, 7)),
    "vector_f16": product(F16, 130, 1),
    "vector_q4_k": product(Q4_K, 512, 1),
    "vector_q6_k": product(Q6_K, 256, 1),
    "vector_iq4_nl": product(IQ4_NL, 96, 1),
    "matrix_f32": product(F32, 67, 19),
    "matrix_q8_0": product(Q8_0, 128, 19),
    "experts": lambda g: g.apply("mul_mat_id", g.values(F16, 64, 21, 4), g.values(F32, 64, 2, 11), g.indices(4, 2, 11)),
    "convolution": lambda g: g.apply("conv_2d_direct", g.values(F32, 3, 3, 2, 5), g.values(F32, 13, 11, 2), *[1] * 6),
    "attention": lambda g: g.apply("flash_attn_ext", g.values(F32, 64, 3, 2), g.values(F16, 64, 45, 2),
                                   g.values(F16, 64, 45, 2), None, 0.125, 0.0, 0.0),
}


def compute(operation: Operation, backend: c_void_p) -> bytes:
    graph = Graph()
    return graph.compute(backend, operation(graph))


def main() -> None:
    backends = ggml("backend_cpu_init"), ggml("backend_vk_init", 0)
    for name in sys.argv[2:] or OPERATIONS:
        on_cpu, on_vulkan = (array("f", compute(OPERATIONS[name], backend)) for backend in backends)
        error = sum((a - b) ** 2 for a, b in zip(on_cpu, on_vulkan)) / sum(a * a for a in on_cpu)
        if not error < TOLERANCE:
            sys.exit(f"{name} differs from the CPU backend's by {error:.2g}")
        print(name, hashlib.sha256(on_vulkan).hexdigest()[:16], flush=True)
    for backend in backends:
        ggml("backend_free", backend)


if __name__ == "__main__":
    main()
