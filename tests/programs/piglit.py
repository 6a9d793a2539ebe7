"""piglit's shader tests through Zink. They check their own pictures and buffers."""

import contextlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from graphics import GUARD_ALL, ZINK
from machine import MULTIARCH
from program import Program
from running import Failure, Run

PIGLIT = Path("/usr/lib") / MULTIARCH / "piglit"
RUNNER = PIGLIT / "bin/shader_runner"
VARIABLES = ZINK | {"PIGLIT_PLATFORM": "glx", "PIGLIT_SOURCE_DIR": str(PIGLIT)}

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

# The survey takes each test whose path or text has to do with arrays, images, buffers or atomics.
SURVEYED_PATHS = re.compile(r"array|index|image|buffer|atomic|compute|ssbo|ubo|texel", re.IGNORECASE)
SURVEYED_TEXT = re.compile(r"\b(image(Load|Store)|\w*[aA]tomic\w+|texelFetch\w*) *\(|\w\[[a-z_]\w*\]")
LEAST_SURVEYED = 1000
TESTS_IN_A_PROCESS = 50


def shader_tests(run: Run, patterns: Sequence[str]) -> str:
    passed = []
    for pattern in patterns:
        files = sorted(PIGLIT.glob(f"tests/spec/{pattern}.shader_test"))
        if not files:
            raise Failure(f"piglit has no test named {pattern}")
        for file in files:
            output = run.execute([RUNNER, file, "-auto", "-fbo"], VARIABLES)
            # Its status is also 0 when it skips a test.
            if '"result": "pass"' not in output:
                raise Failure(f"{file} did not pass")
            passed.append(file.name)
    return "\n".join(passed)


def surveyed_tests() -> list[Path]:
    """Those that draw or dispatch. Of the 30,000 generated ones, only those that index arrays and matrices."""
    files = [*PIGLIT.glob("tests/**/*.shader_test"), *PIGLIT.glob("generated_tests/**/variable-indexing/*.shader_test")]
    texts = {file: file.read_text(errors="replace") for file in sorted(files)}
    return [file for file, text in texts.items() if re.search(r"^(draw|compute) ", text, re.MULTILINE)
            and (SURVEYED_PATHS.search(str(file.relative_to(PIGLIT))) or SURVEYED_TEXT.search(text))]


def output_by_test(log: Path) -> list[str]:
    """The runner does not announce a lone test, nor a first one for which it gets no context."""
    whole, *parts = re.split(r"PIGLIT TEST: .*", log.read_text(errors="replace"))
    return parts or [whole]


def run_together(run: Run, files: Sequence[Path]) -> list[tuple[str, bool]]:
    """Each test's verdict, and whether the driver got rewritten code during it, up to one that ends the process."""
    with contextlib.suppress(Failure):
        # Zink's background compiles would be put down to a later test.
        run.execute([RUNNER, *files, "-auto", "-fbo", "-report-subtests"],
                    VARIABLES | {"ZINK_DEBUG": "nobgc", "WITNESS_ECHO": "1"})
    folder = run.last_folder
    rewritten = {path.read_bytes() for path in folder.glob("dump/*.out.spv")}
    results = []
    for output, error in zip(output_by_test(folder / "stdout"), output_by_test(folder / "stderr")):
        verdict = re.search(r'^PIGLIT: {"(?:subtest": {".*" |result"): "(\w+)"', output, re.MULTILINE)
        compiled = {(folder / "witness" / name).read_bytes() for name in re.findall(r"witness: (\S+)", error)}
        results.append((verdict[1] if verdict else "crash", bool(compiled & rewritten)))
    return results


def survey(run: Run) -> str:
    files = surveyed_tests()
    results: list[tuple[str, bool]] = []
    while len(results) < len(files):
        results += run_together(run, files[len(results):][:TESTS_IN_A_PROCESS])
    # One test can leave state behind that fails the next.
    results = [result if result[0] in ("pass", "skip") else run_together(run, [file])[0]
               for file, result in zip(files, results)]
    lines = [f"{verdict} {file.relative_to(PIGLIT)}" for file, (verdict, _) in zip(files, results, strict=True)]
    (run.folder / "verdicts").write_text("".join(f"{line}\n" for line in lines))

    counts = Counter(verdict for verdict, _ in results)
    if counts["pass"] < LEAST_SURVEYED:
        raise Failure(f"only {counts['pass']} of {len(files)} tests passed")
    changed = sum(rewritten for verdict, rewritten in results if verdict != "skip")
    run.evidence.remarks += [", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()),
                             f"{changed} tests ran rewritten code"]
    return "\n".join(lines)


INSTALL = "install_packages piglit libgl1-mesa-dri"

PROGRAMS = [
    Program("piglit-zink22", "arrays, buffers, images and atomics", INSTALL, "system",
            partial(shader_tests, patterns=WELL_BEHAVED), settings=GUARD_ALL),
    Program("piglit-zink26", "the same and more, with two tests that overrun", INSTALL, "current",
            partial(shader_tests, patterns=WELL_BEHAVED + NEEDING_ZINK_26 + OVERRUNNING), settings=GUARD_ALL,
            faults=OVERRUNS),
    # Many of these overrun on purpose, so any finding will do but that of a proven check.
    Program("piglit-survey", "over a thousand tests, whether or not they pass without the layer", INSTALL, "current",
            survey, settings=GUARD_ALL, faults=[{}]),
]
