"""Whether a second run under the layer finds its shaders in Mesa's disk cache: if so, it adds nothing to it."""

import importlib
import os
import sys
from pathlib import Path

import run_time


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file() and file.name != "index")


def table(acceptance: Path, scratch: Path) -> str:
    sys.path.insert(0, str(acceptance))
    cases = [importlib.import_module("accept").Case(path) for path in sorted((acceptance / "kernels").iterdir())]
    lines = "| | Bytes that the first run adds | That the second adds |\n|---|---|---|\n"
    for variant, label in {"bare": "No layer", "zero": "`zero`", "report": "`report`"}.items():
        cache = scratch / variant
        environment = os.environ | run_time.variants(scratch)[variant] | {
            "MESA_SHADER_CACHE_DIR": str(cache), "MESA_SHADER_CACHE_DISABLE": "false"}
        sizes = []
        for _ in range(2):
            for case in cases:
                case.check_words(case.dispatch(case.compile(scratch), environment)[1])
            sizes.append(bytes_under(cache))
        if not sizes[0]:
            sys.exit("the driver wrote no cache")
        lines += f"| {label} | {sizes[0]} | {sizes[1] - sizes[0]} |\n"
    return lines
