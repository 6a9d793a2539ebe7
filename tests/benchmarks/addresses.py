"""What checking device addresses costs beside GPU-assisted validation, with few buffers and with many."""

import math
import re
import subprocess
from pathlib import Path

from run_time import GPU_ASSISTED, Environment, Times, output_of, variants

PROGRAM = Path("build/tests/bin/bench_addresses")
SUBMISSION = "submission"
SECONDS = 60  # For one run of the program, which takes well under one with no layer.


def times(buffers: int, environment: Environment, rounds: int) -> Times:
    text = output_of([PROGRAM, str(buffers), str(rounds)], environment, seconds=SECONDS)
    kernels = {name: float(time) for time, name in re.findall(r"^seconds (\S+) (.*)", text, re.MULTILINE)}
    return kernels | {SUBMISSION: float(text.rpartition(SUBMISSION)[2].split()[0])}


def ratio_text(ratio: float) -> str:
    if math.isinf(ratio):
        return f"over {SECONDS} s"
    return "wrong result" if math.isnan(ratio) else f"{ratio:.2f}"


def table(scratch: Path, rounds: int) -> str:
    layers = variants(scratch)
    ours = {name: layers[name] for name in ("bare", "report")}
    ours["addresses"] = layers["zero"] | {"VK_SPVGUARD_CHECKS": "addresses"}
    text = "| Kernel | Buffers | addresses | report | GPU-AV | Share |\n|---|---|---|---|---|---|\n"
    notes = ""
    for buffers in (10, 100_000):
        runs = [{name: times(buffers, environment, 5) for name, environment in ours.items()} for _ in range(rounds)]
        fastest = {name: {kernel: min(run[name][kernel] for run in runs) for kernel in runs[0][name]} for name in ours}
        try:
            peer = times(buffers, GPU_ASSISTED, 1)
        except subprocess.TimeoutExpired:
            peer = {}
        for kernel, bare in fastest["bare"].items():
            if kernel == SUBMISSION:
                added = 1000 * (fastest["report"][kernel] - bare)
                notes += f"\nWith {buffers:,} buffers, a new table adds {added:.2f} ms to a submission."
                continue
            ratios = [seconds / bare for seconds in
                      (fastest["addresses"][kernel], fastest["report"][kernel], peer.get(kernel, math.inf))]
            share = f"{(ratios[1] - 1) / (ratios[2] - 1):.2f}" if math.isfinite(ratios[2]) else ""
            text += f"| {kernel} | {buffers:,} | {' | '.join(map(ratio_text, ratios))} | {share} |\n"
    if (scratch / "report.jsonl").read_text():
        raise SystemExit("the kernels have findings, so these are not the times of checks that pass")
    return text + notes + "\n"
