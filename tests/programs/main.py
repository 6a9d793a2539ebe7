"""Runs real programs with and without the layer, and compares the results.

It installs what each needs. One passes if its result is the same both ways, the layer had nothing to warn of, and
the driver compiled rewritten code. One that cannot run without the layer is skipped.
"""

import argparse
import fnmatch
import shutil
import signal
import sys
import time
from collections import Counter

import compute
import graphics
import live
import piglit
import video
import windows
from machine import BUILD, display, set_up
from program import Program, Skipped, judge
from running import Failure, Layer

PROGRAMS = [*graphics.PROGRAMS, *piglit.PROGRAMS, *video.PROGRAMS, *compute.PROGRAMS, *windows.PROGRAMS,
            *live.PROGRAMS]
RESULTS = BUILD / "programs"


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {'*' if program.quick else ' '} {program.name:25} {program.about}" for program in PROGRAMS)
    parser = argparse.ArgumentParser(prog="scripts/programs", description=__doc__,
                                     epilog=f"programs (* is quick):\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a program, or a pattern such as 'ffmpeg*'")
    parser.add_argument("--quick", action="store_true", help="only the quick ones")
    parser.add_argument("--findings", action="store_true",
                        help="with reporting on; the findings must be just the program's known faults")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for the layer")
    arguments = parser.parse_args()
    for name in arguments.names:
        if not fnmatch.filter((program.name for program in PROGRAMS), name):
            parser.error(f"no program is named '{name}'; --help lists them")
    return arguments


def outcome_of(program: Program, display_name: str, layer: Layer) -> tuple[str, str]:
    if not set_up(program.install + ("; install_current_stack" if program.stack == "current" else "")):
        return "skipped", "it could not be installed"
    folder = RESULTS / program.name
    shutil.rmtree(folder, ignore_errors=True)
    try:
        return "passed", judge(program, folder, display_name, layer)
    except Skipped as why:
        return "skipped", str(why)
    except Failure as why:
        return "failed", str(why)


def main() -> int:
    arguments = parse_arguments()
    chosen = [program for program in PROGRAMS
              if any(fnmatch.fnmatch(program.name, name) for name in arguments.names or ["*"])
              and (program.quick or not arguments.quick)]
    if not set_up("install_build_packages; install_packages xvfb; build spvguard spvguard_layer programs_support"):
        return 2

    counts: Counter[str] = Counter()
    with display() as display_name:
        for program in chosen:
            started = time.monotonic()
            outcome, details = outcome_of(program, display_name, Layer(arguments.set, arguments.findings))
            counts[outcome] += 1
            print(f"{outcome:7}  {program.name:25} {time.monotonic() - started:4.0f} s  {details}", flush=True)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    # Leaving by an exception ends the display and the program that is running.
    for stop in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
