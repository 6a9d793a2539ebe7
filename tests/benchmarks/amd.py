"""What the checks cost by the counts and the cycle model of AMD's compiler. acceptance/gpu_cost.py does the work."""

import os
import re
import subprocess
import sys
from pathlib import Path

FIGURES = {"instructions": "Instructions", "branches": "Branches", "throughput": "Throughput",
           "compile": "Compile time"}
LABELS = {"robust": "The device's robustness alone", "spirv-opt": "spirv-opt", "default": "**Default**",
          "bounds_storage=clamp": "`bounds_storage=clamp`", "bounds_storage=zero": "`bounds_storage=zero`"}
BY_NAME = ["bounds_storage=clamp", "bounds_storage=zero"]
Ratios = dict[str, dict[str, float]]  # By variant, then by figure.


def gpu_cost(shared: Path, arguments: list[str], variants: list[str]) -> tuple[str, Ratios]:
    """Returns how many modules were measured, in words, and their ratios to no layer."""
    # RADV is Debian's, so it gets Debian's libraries.
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    command = [sys.executable, str(shared / "acceptance/gpu_cost.py"), *arguments, "--variants", *variants]
    done = subprocess.run(command, env=environment, text=True, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"gpu_cost.py exited {done.returncode}: {done.stderr[-500:]}")
    heading, *rows = done.stdout.splitlines()
    modules, figures = re.split(r"(?<=left out)\s+", heading)
    return modules, {variant: dict(zip(figures.split(), map(float, values), strict=True))
                     for variant, *values in map(str.split, rows)}


def verdict(row: dict[str, float], limits: dict[str, float]) -> str:
    return "; ".join(f"{FIGURES[figure].lower()} {limit:.2f}: {'met' if row[figure] <= limit else '**missed**'}"
                     for figure, limit in limits.items())


def table(title: str, measured: tuple[str, Ratios], default_limits: dict[str, float]) -> str:
    modules, ratios = measured
    limits = {"default": default_limits}
    if "spirv-opt" in ratios:
        limits |= dict.fromkeys(BY_NAME, {"throughput": ratios["spirv-opt"]["throughput"]})
    rows = [["", *FIGURES.values(), "Target"], ["---"] * (len(FIGURES) + 2)]
    rows += [[LABELS[variant], *(f"{row[figure]:.2f}" for figure in FIGURES), verdict(row, limits.get(variant, {}))]
             for variant, row in ratios.items()]
    return f"{title} ({modules}):\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def tables(shared: Path, robust_modules: Path | None) -> str:
    kernels = gpu_cost(shared, [], list(LABELS))
    ggml = gpu_cost(shared, [str(shared / "corpus/ggml"), "--every", "4"], list(LABELS))
    results = [table("The kernels", kernels, {"throughput": 1.10, "instructions": 1.35}),
               table("Every fourth of ggml's shaders", ggml, {"throughput": 1.15, "compile": 1.15})]
    if robust_modules:
        robust = gpu_cost(shared, [str(robust_modules), "--robust-application"], ["default"])
        results.append(table("In a program that turns on robustness", robust,
                             {"throughput": 1.05, "instructions": 1.20}))
    return "\n".join(results)
