"""How much longer shaders take with checks: small kernels, ggml and glmark2.

Every variant of a workload runs in turn, round after round, and its fastest time counts. The variant with no layer
runs twice, and the difference between the two shows how much of a ratio is noise.
"""

import importlib
import math
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Environment = dict[str, str]
Times = dict[str, float]  # By workload.
Ratios = dict[str, dict[str, float]]  # By workload, then by variant.

BARE_AGAIN, MEAN = "bare again", "Geometric mean"
GPU_ASSISTED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_GPUAV_ENABLE": "1",
                "VK_LAYER_VALIDATE_CORE": "0"}


def variants(scratch: Path) -> dict[str, Environment]:
    layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_SPVGUARD_rewrite", "VK_SPVGUARD_STRICT": "on",
             "VK_ADD_LAYER_PATH": str(Path("build/share/vulkan/explicit_layer.d").resolve())}
    return {"bare": {}, "clamp": layer | {"VK_SPVGUARD_BOUNDS": "clamp"}, "zero": layer,
            "report": layer | {"VK_SPVGUARD_REPORT": str(scratch / "report.jsonl")}, "GPU-AV": GPU_ASSISTED}


def sanitizer_variants(scratch: Path) -> dict[str, Environment]:
    """Each check but `hangs` needs a report, so `none` shows what counting the bounds checks costs by itself."""
    usual = variants(scratch)
    checks = ["none", "races", "uninitialized", "nan", "arithmetic", "divergence", "all"]
    return {"bare": {}, "hangs": usual["zero"] | {"VK_SPVGUARD_CHECKS": "hangs"},
            **{name: usual["report"] | {"VK_SPVGUARD_CHECKS": name} for name in checks}}


def output_of(command: list[Any], environment: Environment, given: str = "", seconds: int = 600) -> str:
    done = subprocess.run(command, env=os.environ | {"LP_NUM_THREADS": "1"} | environment, input=given, text=True,
                          capture_output=True, timeout=seconds, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} exited {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


def compare(runs: dict[str, Callable[[], Times]], rounds: int) -> Ratios:
    runs = runs | {BARE_AGAIN: runs["bare"]}
    fastest: dict[str, Times] = {}
    for number in range(rounds):
        for variant, run in runs.items():
            if variant == "GPU-AV" and number > 0:
                continue  # It is slow, and too far from the others for noise to matter.
            for workload, seconds in run().items():
                known = fastest.setdefault(workload, {})
                known[variant] = min(seconds, known.get(variant, seconds))
    if not fastest:
        sys.exit("the program printed no times")
    return {workload: {variant: seconds / times["bare"] for variant, seconds in times.items() if variant != "bare"}
            for workload, times in fastest.items()}


def noise(row: dict[str, float]) -> float:
    """The largest ratio that may be chance. Checks add work, so a variant that seems to save time shows noise too."""
    return max(row[BARE_AGAIN], *(1 / ratio for ratio in row.values() if not math.isnan(ratio)))


def is_within_noise(row: dict[str, float], variant: str) -> bool:
    return round(row[variant], 2) <= round(noise(row), 2)


def with_mean(ratios: Ratios) -> Ratios:
    columns = next(iter(ratios.values()))
    measured = {name: [row[name] for row in ratios.values() if not math.isnan(row[name])] for name in columns}
    return ratios | {MEAN: {name: statistics.geometric_mean(each) for name, each in measured.items()}}


def check_that_gpu_assisted_validation_runs(accept: Any, scratch: Path) -> None:
    source = scratch / "overrun.comp"
    source.write_text("#version 450\nlayout(binding = 0) buffer B { uint a[]; };\nvoid main() { a[0] = a[a[1]]; }\n")
    code = " ".join(map(str, memoryview(accept.Case(source).compile(scratch).read_bytes()).cast("I")))
    if "VUID-vkCmdDispatch" not in output_of([accept.dispatch_program()], GPU_ASSISTED, f"code {code}\nstorage 0 0 9"):
        sys.exit("GPU-assisted validation did not report an overrun, so it is not running")


def kernels(acceptance: Path, scratch: Path, rounds: int, sanitizes: bool = False) -> Ratios:
    sys.path.insert(0, str(acceptance))
    accept = importlib.import_module("accept")
    environments = sanitizer_variants(scratch) if sanitizes else variants(scratch)
    if not sanitizes:
        check_that_gpu_assisted_validation_runs(accept, scratch)
    ratios: Ratios = {}
    for path in sorted((acceptance / "kernels").iterdir()):
        case = accept.Case(path)
        module, clamped = case.compile(scratch), scratch / "clamped.spv"
        output_of(["spirv-opt", "--graphics-robust-access", module, "-o", clamped], {})

        def timer(code: Path, environment: Environment, case: Any = case) -> Callable[[], Times]:
            def run() -> Times:
                is_validation = environment is GPU_ASSISTED
                case.job.append(f"repeat {2 if is_validation else 12}")
                try:
                    seconds, resources = case.dispatch(code, os.environ | {"LP_NUM_THREADS": "1"} | environment)
                except accept.Failed:
                    if not is_validation:
                        raise
                    return {case.path.stem: math.nan}
                case.check_words(resources)
                return {case.path.stem: seconds}
            return run

        runs = {name: timer(module, environment) for name, environment in environments.items()}
        ratios |= compare(runs if sanitizes else {"spirv-opt": timer(clamped, {})} | runs, rounds)
    if (scratch / "report.jsonl").read_text():
        sys.exit("the kernels have findings, so these are not the times of checks that pass")
    return with_mean(ratios)


def program(command: list[Any], common: Environment, read: Callable[[str], Times], scratch: Path,
            rounds: int) -> Ratios:
    def timer(environment: Environment) -> Callable[[], Times]:
        return lambda: read(output_of(command, common | environment))
    return with_mean(compare({name: timer(each) for name, each in variants(scratch).items()}, rounds))


def ggml(libraries: Path, scratch: Path, rounds: int) -> Ratios:
    common = {"GGML_VK_VISIBLE_DEVICES": "0", "GGML_VK_DISABLE_COOPMAT": "1",
              "PYTHONPATH": str(HERE.parent / "programs/harnesses")}
    return program([sys.executable, HERE / "ggml_speed.py", libraries], common,
                   lambda text: {name: float(time) for time, name in re.findall(r"^seconds (\S+) (.*)", text, re.M)},
                   scratch, rounds)


def glmark2(scratch: Path, rounds: int) -> Ratios:
    scenes = [word for scene in ("shading:shading=phong", "bump:bump-render=normals", "effect2d", "jellyfish")
              for word in ("-b", f"{scene}:duration=0.7")]
    common = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
    return program(["xvfb-run", "-a", "glmark2", "--off-screen", "-s", "320x240", *scenes], common,
                   lambda text: {name: float(time) for name, time in re.findall(r"\[(\w+)\].*FrameTime: (\S+)", text)},
                   scratch, rounds)
