"""What a run under the layer left behind: the layer's dumps and log, and what the witness beneath it saw."""

import json
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Finding = dict[str, Any]

OP_ENTRY_POINT = 15
STAGES = {0: "vertex", 4: "fragment", 5: "compute"}


def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines() if path.exists() else []


def stages_of(code: bytes) -> set[str]:
    words = struct.unpack(f"<{len(code) // 4}I", code)
    stages, at = set(), 5
    while at < len(words):
        if words[at] & 0xffff == OP_ENTRY_POINT:
            stages.add(STAGES.get(words[at + 1], "other"))
        at += words[at] >> 16
    return stages


@dataclass
class Evidence:
    shaders: set[str] = field(default_factory=set)
    # For each route, the shaders whose rewritten code the driver compiled.
    rewritten: dict[str, set[str]] = field(default_factory=dict)
    rewritten_stages: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, folder: Path) -> None:
        """Takes in the folder of one command."""
        before, after = ({path.read_bytes(): path.name.split(".")[0] for path in folder.glob(f"dump/*.{side}.spv")}
                         for side in ("in", "out"))
        changed = set(after.values())
        self.shaders.update(before.values())
        for path in folder.glob("witness/*.spv"):
            route, code = path.name.split(".")[0], path.read_bytes()
            if code in after:
                self.rewritten.setdefault(route, set()).add(after[code])
                self.rewritten_stages |= stages_of(code)
            elif before.get(code) in changed:
                self.problems.append(f"shader {before[code]} was rewritten, but the driver got the original in {path}")
        self.problems += [f"the layer said: {line}" for line in lines_of(folder / "layer.log")]
        self.findings += self.read_findings(folder)

    @staticmethod
    def read_findings(folder: Path) -> list[Finding]:
        return [json.loads(line) for line in lines_of(folder / "report.jsonl")]

    def describe(self, route: str) -> str:
        text = f"{len(self.rewritten.get(route, ()))} of {len(self.shaders)} shaders rewritten, by {route}"
        if self.findings:
            kinds = Counter(f"{finding['memory']} {finding['operation']}" for finding in self.findings)
            text += "; findings: " + ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        return "; ".join([text, *self.remarks])
