"""What a real program's test consists of, and how it is judged."""

import difflib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evidence import Finding
from running import Failure, Layer, Run

# Some of the fields of a finding.
Fault = Mapping[str, object]


class Skipped(Exception):
    """The program does not work here even without the layer."""


@dataclass(frozen=True)
class Program:
    name: str
    about: str
    # A line of shell, with the functions of scripts/common.sh.
    install: str
    # "system" or "current".
    stack: str
    # Gives the result to compare, and raises Failure if the program's own checks fail.
    run: Callable[[Run], str]
    # How the witness must see rewritten code arrive.
    route: str = "pipeline"
    quick: bool = False
    # The program's real faults: each must be found, and every finding must have all the fields of one.
    faults: Sequence[Fault] = ()
    settings: Sequence[str] = ()
    # For a fault that the settings cure: gives the right result, which the program must not give without the layer.
    cured: Callable[[Run], str] | None = None


def judge(program: Program, folder: Path, display: str, layer: Layer) -> str:
    """Says what was shown, or raises Failure or Skipped."""
    try:
        bare = program.run(Run(folder / "bare", program.stack, display))
        expected = program.cured(Run(folder / "cured", program.stack, display)) if program.cured else bare
    except Failure as failure:
        raise Skipped(f"without the layer, {failure}") from None
    if program.cured and bare == expected:
        raise Skipped("the fault does not show without the layer")

    layer = replace(layer, settings=[*program.settings, *layer.settings])
    guarded = Run(folder / "guarded", program.stack, display, layer)
    result = program.run(guarded)
    evidence = guarded.evidence

    problems = list(evidence.problems)
    if result != expected:
        problems += difflib.unified_diff(expected.split("\n"), result.split("\n"), "expected", "got", n=0, lineterm="")
    if program.route not in evidence.rewritten:
        problems.append(f"no rewritten shader reached the driver by {program.route}")
    if layer.report:
        problems += judge_findings(evidence.findings, program.faults)
    if problems:
        raise Failure("\n      ".join(problems))
    return evidence.describe(program.route)


def judge_findings(findings: Sequence[Finding], faults: Sequence[Fault]) -> list[str]:
    problems = [f"not found: {json.dumps(fault)}" for fault in faults
                if not any(fault.items() <= finding.items() for finding in findings)]
    for finding in findings:
        if finding.get("proven"):
            problems.append(f"a proven check failed: {json.dumps(finding)}")
        elif not any(fault.items() <= finding.items() for fault in faults):
            problems.append(f"an unknown finding: {json.dumps(finding)}")
    return problems
