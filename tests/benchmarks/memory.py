"""What `checks=memory` costs beside GPU-assisted validation: in kernels with few buffers and many, and in recording."""

import math
import os
import re
import subprocess
from pathlib import Path

from run_time import GPU_ASSISTED, Environment, Times, output_of, variants

PROGRAM = Path("build/tests/bin/bench_memory")
SUBMISSION = "submission"
SECONDS = 120  # For one run of the peer. With no layer the program takes a few.


def parse(text: str) -> Times:
    return {name: float(time) for time, name in re.findall(r"^seconds (\S+) (.*)", text, re.MULTILINE)}


def fastest(workload: str, environments: dict[str, Environment], rounds: int) -> dict[str, Times]:
    runs = [{name: parse(output_of([PROGRAM, workload, "9"], each)) for name, each in environments.items()}
            for _ in range(rounds)]
    return {name: {kernel: min(run[name][kernel] for run in runs) for kernel in runs[0][name]} for name in environments}


def peer_times(workload: str) -> Times:
    """Only what the peer finished before its time ran out, or it crashed."""
    try:
        return parse(subprocess.run([PROGRAM, workload, "2"], env=os.environ | {"LP_NUM_THREADS": "1"} | GPU_ASSISTED,
                                    capture_output=True, timeout=SECONDS, check=False).stdout.decode(errors="replace"))
    except subprocess.TimeoutExpired as stopped:
        return parse((stopped.stdout or b"").decode(errors="replace"))


def ratio_text(ratio: float) -> str:
    if math.isinf(ratio):
        return "not finished"
    return "wrong result" if math.isnan(ratio) else f"{ratio:.2f}"


def table(scratch: Path, rounds: int) -> str:
    layers = variants(scratch)
    ours = {"bare": layers["bare"], "memory": layers["zero"] | {"VK_SPVGUARD_CHECKS": "memory"},
            "report": layers["report"]}
    kernels = "| Kernel | Buffers | memory | report | GPU-AV | Share |\n|---|---|---|---|---|---|\n"
    draws = "| 100,000 draws | ns with no layer | memory | report | GPU-AV |\n|---|---|---|---|---|\n"
    notes = ""
    for workload in ("10", "100000", "draws"):
        times, peer = fastest(workload, ours, rounds), peer_times(workload)
        for name, bare in times["bare"].items():
            ratios = [seconds / bare for seconds in
                      (times["memory"][name], times["report"][name], peer.get(name, math.inf))]
            cells = " | ".join(map(ratio_text, ratios))
            if workload == "draws":
                draws += f"| {name} | {bare * 1e4:.0f} | {cells} |\n"
            elif name == SUBMISSION:
                added = 1000 * (times["report"][name] - bare)
                notes += f"With {int(workload):,} buffers, a new table adds {added:.2f} ms to a submission.\n"
            else:
                share = f"{(ratios[1] - 1) / (ratios[2] - 1):.2f}" if math.isfinite(ratios[2]) else ""
                kernels += f"| {name} | {int(workload):,} | {cells} | {share} |\n"
    if (scratch / "report.jsonl").read_text():
        raise SystemExit("the kernels have findings, so these are not the times of checks that pass")
    return "\n".join((kernels, notes, draws))
