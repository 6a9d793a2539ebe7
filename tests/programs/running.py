"""Runs one program's commands, bare or under the layer, each in a folder of its own."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evidence import Evidence
from machine import BUILD, CACHE, SUPPORT, shell

TIME_LIMIT = 600
EXIT_FINDINGS = 1
# The user's own drivers, layers and settings would change what is being compared.
DROPPED = ("VK_", "SPVGUARD", "MESA_", "ZINK_", "GALLIUM_", "LIBGL_", "WAYLAND_", "XDG_", "LD_")


class Failure(Exception):
    """A command failed, or a result is wrong."""


@dataclass(frozen=True)
class Layer:
    """How the layer is to run."""

    settings: Sequence[str] = ()
    report: bool = False


@dataclass
class Run:
    folder: Path
    stack: str
    display: str
    layer: Layer | None = None
    evidence: Evidence = field(default_factory=Evidence)
    commands: int = 0

    @property
    def last_folder(self) -> Path:
        return self.folder / f"{self.commands:03}"

    def execute(self, command: Sequence[str | Path], variables: Mapping[str, str] | None = None,
                bare: bool = False, wrapper: Sequence[str | Path] = ()) -> str:
        """Gives what the command printed. Only the program itself gets `variables`. `wrapper` runs spvguard too."""
        self.commands += 1
        folder = self.last_folder
        (folder / "witness").mkdir(parents=True)
        layer = None if bare else self.layer
        words = ["timeout", "--foreground", "-s", "KILL", str(TIME_LIMIT), *map(str, wrapper),
                 *(under_layer(layer, folder) if layer else []),
                 "env", *(f"{key}={value}" for key, value in (variables or {}).items()), *map(str, command)]
        (folder / "command").write_text(f"on_{self.stack}_stack {shlex.join(words)}\n")
        status = run_as_group([*shell(f'cd "$HOME"; on_{self.stack}_stack "$@"'), *words], self.environment(), folder)
        output, errors = ((folder / name).read_text(errors="replace") for name in ("stdout", "stderr"))

        expected = 0
        if layer:
            self.evidence.add(folder)
            if layer.report and Evidence.read_findings(folder):
                expected = EXIT_FINDINGS
        if status != expected:
            last_words = (errors.strip() or output.strip()).rpartition("\n")[2]
            raise Failure(f"{Path(command[0]).name} ended with status {status}, in {folder}: {last_words}")
        return output

    def environment(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if not key.startswith(DROPPED)}
        return kept | {"HOME": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder), "DISPLAY": self.display,
                       "XDG_CACHE_HOME": str(CACHE.parent), "MESA_SHADER_CACHE_DISABLE": "true", "LC_ALL": "C"}


def run_as_group(command: Sequence[str], environment: Mapping[str, str], folder: Path) -> int:
    """Whether the command ends or we are interrupted, none of its processes is left running."""
    with open(folder / "stdout", "wb") as output, open(folder / "stderr", "wb") as errors:
        with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors,
                              start_new_session=True) as process:
            try:
                return process.wait()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def under_layer(layer: Layer, folder: Path) -> list[str]:
    """The words that put a command under spvguard, with the witness beneath."""
    words = ["env", f"VK_ADD_LAYER_PATH={SUPPORT}", "VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_test_witness",
             f"WITNESS_DIR={folder}/witness", str(BUILD / "bin/spvguard"), "run"]
    for setting in ("profile=none", f"dump_dir={folder}/dump", f"log_file={folder}/layer.log", *layer.settings):
        words += ["--set", setting]
    if layer.report:
        words += ["--report", f"{folder}/report.jsonl", "--fail-on-findings"]
    return [*words, "--"]
