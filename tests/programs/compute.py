"""The programs that compute: ggml, and WebGPU by Dawn and by wgpu."""

import sys
from collections.abc import Sequence
from functools import partial

from machine import CACHE, HARNESSES, ROOT
from program import Fault, Program
from running import Run

DAWN_VERSION = "0.6.2"
DAWN = f"""
    grep -qs '"version": "{DAWN_VERSION}"' "$cache/dawn/node_modules/webgpu/package.json" || {{
      command -v npm >/dev/null || install_packages npm
      npm install --prefix "$cache/dawn" --ignore-scripts --no-audit --no-fund webgpu@{DAWN_VERSION}
    }}"""
NO_GUARDS = ["enable-dawn-features=disable_robustness,disable_workgroup_init,disable_polyfills_on_integer_div_and_mod"]
WGPU = "conda_environment wgpu wgpu-py=0.31 wgpu-native=27 python=3.12"


def dawn(run: Run, shader: str, flags: Sequence[str] = ()) -> str:
    return run.execute(["node", HARNESSES / "dawn.mjs", HARNESSES / shader, *flags],
                       {"NODE_PATH": str(CACHE / "dawn/node_modules")})


def wgpu(run: Run, shader: str) -> str:
    return run.execute([CACHE / "wgpu/bin/python", HARNESSES / "wgpu_compute.py", HARNESSES / shader],
                       {"WGPU_BACKEND_TYPE": "Vulkan", "CONDA_PREFIX": str(CACHE / "wgpu")})


# The lengths are those of the inputs in ggml_operations.py, in blocks of q8_0 or in groups of eight numbers.
GGML_FAULTS: list[Fault] = [{"memory": "storage", "operation": "read"} | fields for fields in (
    {"length": 75 * 3, "hits": 128 - 75},
    {"binding": 0, "length": 37 * 128 // 32},
    {"binding": 1, "length": 19 * 128 // 8},
    {"binding": 0, "length": 4 * 21 * 64 // 8},
    {"binding": 1, "length": 2 * 11 * 64 // 8})]
# In argsort, the experts' product (twice) and attention. docs/reference/programs.md has their causes.
GGML_SANITIZER_FAULTS: list[Fault] = [
    {"kind": "race", "shader": "96b333d9a7e1f2f8", "subject": "workgroup", "fix": "insert_barriers"},
    {"kind": "race", "shader": "9897c4c909b14cf6", "subject": "workgroup"},
    {"kind": "uninitialized", "shader": "9897c4c909b14cf6", "subject": "workgroup"},
    {"kind": "race", "shader": "a704d46b8986f146", "subject": "buffer", "binding": 5}]


def ggml(run: Run) -> str:
    # It passes over a software device unless that is named.
    return run.execute([sys.executable, HARNESSES / "ggml_operations.py", CACHE / "ggml/lib"],
                       {"GGML_VK_VISIBLE_DEVICES": "0", "GGML_VK_DISABLE_COOPMAT": "1"})


PROGRAMS = [
    Program("ggml", "llama.cpp's operations, against its CPU backend", "conda_environment ggml llama.cpp=9222",
            "current", ggml, faults=GGML_FAULTS, sanitizer_faults=GGML_SANITIZER_FAULTS),
    Program("dawn", "a histogram in WGSL", DAWN, "current", partial(dawn, shader="histogram.wgsl"), quick=True),
    Program("wgpu", "the same", WGPU, "current", partial(wgpu, shader="histogram.wgsl")),
    Program("dawn-unguarded", "its guards off, and the webgpu preset in their place", DAWN, "current",
            partial(dawn, shader="undefined.wgsl", flags=NO_GUARDS), quick=True, settings=["fixes=webgpu"],
            cured=partial(dawn, shader="undefined.wgsl"),
            faults=[{"memory": "local", "operation": "write", "index": 70, "length": 3}]),
    Program("wgpu-profile", "the shipped profile cures its uninitialised workgroup memory", WGPU, "current",
            partial(wgpu, shader="leftovers.wgsl"), settings=[f"profile={ROOT}/manifests/profiles/wgpu.toml"],
            cured=lambda _: " ".join(["0"] * 16) + "\n"),
]
