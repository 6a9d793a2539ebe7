"""What a real program's test consists of, and how it is judged."""

import difflib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    # A stage that must be among that code, where a translator's built-in shaders would do otherwise.
    stage: str | None = None
    quick: bool = False
    # The program's real faults: each must be found, and every finding must have all the fields of one.
    faults: Sequence[Fault] = ()
    settings: Sequence[str] = ()
    # For a fault that the settings cure: gives the right result, which the program must not give without the layer.
    cured: Callable[[Run], str] | None = None
    # Other settings, by name. Under each, the result must be the same as without the layer.
    controls: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # `run` starts the layer itself, and says what it has shown.
    judges_itself: bool = False
    # As `faults`, for what the sanitizer finds under `checks=all`.
    sanitizer_faults: Sequence[Fault] = ()


def judge(program: Program, folder: Path, display: str, layer: Layer) -> str:
    """Says what was shown, or raises Failure or Skipped."""
    if program.judges_itself:
        return program.run(Run(folder, program.stack, display))
    try:
        bare = program.run(Run(folder / "bare", program.stack, display))
        expected = program.cured(Run(folder / "cured", program.stack, display)) if program.cured else bare
    except Failure as failure:
        raise Skipped(f"without the layer, {failure}") from None
    if program.cured and bare == expected:
        raise Skipped("the fault does not show without the layer")

    def with_settings(name: str, settings: Sequence[str]) -> Run:
        return Run(folder / name, program.stack, display, replace(layer, settings=[*settings, *layer.settings]))

    for name, settings in program.controls.items():
        try:
            judge_run(program, with_settings(name, settings), bare)
        except Failure as failure:
            raise Failure(f"in the control '{name}': {failure}") from None
    return judge_run(program, with_settings("guarded", program.settings), expected)


def judge_run(program: Program, guarded: Run, expected: str) -> str:
    result = program.run(guarded)
    evidence = guarded.evidence

    problems = list(evidence.problems)
    if result != expected:
        problems += difflib.unified_diff(expected.split("\n"), result.split("\n"), "expected", "got", n=0, lineterm="")
    if program.route not in evidence.rewritten:
        problems.append(f"no rewritten shader reached the driver by {program.route}")
    if program.stage and program.stage not in evidence.rewritten_stages:
        problems.append(f"no rewritten {program.stage} shader reached the driver")
    if guarded.layer and guarded.layer.report:
        more = program.sanitizer_faults if "checks=all" in guarded.layer.settings else ()
        problems += judge_findings(evidence.findings, [*program.faults, *more])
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
