"""Prints the tables of docs/reference/performance.md, and draws its chart. scripts/bench sets this up and runs it."""

import argparse
import importlib
import json
import math
import sys
import tempfile
from pathlib import Path

import amd
import driver_cache
import memory
import run_time
from run_time import BARE_AGAIN, MEAN, Ratios, is_within_noise, noise, output_of

PROGRAMS = Path("build/tests/bin")
PARTS = ["corpus", "amd", "throughput", "scaling", "pipelines", "cache", "kernels", "memory", "sanitizer", "ggml",
         "glmark2"]


def cell(row: dict[str, float], variant: str) -> str:
    if math.isnan(row[variant]):
        return "crashes"
    return "within noise" if is_within_noise(row, variant) else f"{row[variant]:.2f}"


def table(ratios: Ratios) -> str:
    columns = [name for name in ratios[MEAN] if name != BARE_AGAIN]
    rows = [["", *columns, "Noise"], ["---"] * (len(columns) + 2)]
    rows += [[name, *(cell(row, column) for column in columns), f"{noise(row):.2f}"] for name, row in ratios.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def glmark2_result(ratios: Ratios) -> str:
    mean = ratios[MEAN]
    if not is_within_noise(mean, "zero"):
        return table(ratios)
    return f"What the default settings cost glmark2 is within the noise, which is a ratio of {noise(mean):.2f}.\n"


def draw(ratios: Ratios, path: Path) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "spvguard"})
    figure, axes = pyplot.subplots(figsize=(8, 3.2), layout="constrained")
    shown = ["spirv-opt", "clamp", "zero", "report"]
    for place, variant in enumerate(shown):
        positions = [group + (place - 1.5) * 0.2 for group in range(len(ratios))]
        axes.bar(positions, [max(row[variant] - 1, 0) for row in ratios.values()], 0.2, 1, label=variant)
    axes.bar(range(len(ratios)), [noise(row) - 1 for row in ratios.values()], 0.8, 1, label="noise", color="grey",
             alpha=0.5)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(ratios)), list(ratios))
    axes.set_ylabel("Run time, over that with no checks")
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Type": None})


def corpus_shares(corpus: Path) -> str:
    """Each runtime descriptor array gets a count, as the layer would give it from the pipeline's layout."""
    counts = [f"--descriptor-count={number}:{binding}=16" for number in range(8) for binding in range(16)]
    modules = json.loads(output_of(["build/bin/spvguard", "check", "--json", *counts, corpus], {}))["modules"]
    rows = {"Proven": sum(each["proven"] - each["constant"] for each in modules),
            "Guarded": sum(each["guarded"] for each in modules)}
    for reason in (reason for each in modules for reason in each["reasons"]):
        name = f"Unprotected: `{reason['id']}`"
        rows[name] = rows.get(name, 0) + reason["count"]
    total = sum(rows.values())
    lines = "".join(f"| {name} | {count} | {100 * count / total:.2f}% |\n" for name, count in rows.items())
    return (f"{len(modules)} modules; {sum(each['constant'] for each in modules)} more accesses have only constant "
            f"indices in range.\n\n| Dynamic accesses | Count | Share |\n|---|---|---|\n{lines}")


def measure(part: str, arguments: argparse.Namespace, scratch: Path) -> str:
    corpus, rounds = arguments.shared / "corpus", arguments.rounds
    if part == "corpus":
        return corpus_shares(corpus)
    if part == "amd":
        return amd.tables(arguments.shared, arguments.robust_modules)
    if part == "throughput":
        return output_of([PROGRAMS / "bench_throughput", corpus, str(rounds)], {})
    if part == "scaling":
        return output_of([PROGRAMS / "bench_scaling"], {})
    if part == "pipelines":
        layer_path = {"VK_ADD_LAYER_PATH": run_time.variants(scratch)["zero"]["VK_ADD_LAYER_PATH"]}
        return output_of([PROGRAMS / "bench_pipelines", corpus / "ggml", "2"],
                         layer_path | {"MESA_SHADER_CACHE_DISABLE": "true"})
    if part == "cache":
        return driver_cache.table(arguments.shared / "acceptance", scratch)
    if part == "memory":
        return memory.table(scratch, max(rounds // 2, 1))
    if part == "sanitizer":
        return table(run_time.kernels(arguments.shared / "acceptance", scratch, rounds, sanitizes=True))
    if part == "ggml":
        return table(run_time.ggml(arguments.ggml, scratch, max(rounds // 2, 1)))
    if part == "glmark2":
        return glmark2_result(run_time.glmark2(scratch, max(rounds // 2, 1)))
    ratios = run_time.kernels(arguments.shared / "acceptance", scratch, rounds)
    draw(ratios, Path("docs/reference/kernels.svg"))
    return table(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder of corpus/ and acceptance/")
    parser.add_argument("--robust-modules", type=Path, metavar="FOLDER",
                        help="for amd: modules of a program that turns on robustness, such as dxil-spirv's")
    parser.add_argument("--ggml", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    if not (arguments.shared / "corpus").is_dir():
        sys.exit(f"{arguments.shared} has no corpus/; name the folder that has with --shared")
    if arguments.robust_modules and not arguments.robust_modules.is_dir():
        sys.exit(f"--robust-modules: {arguments.robust_modules} is not a folder")
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"## {part}\n\n{measure(part, arguments, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
