"""What the programs need of the machine: packages, a build, a Vulkan stack and a display."""

import contextlib
import os
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
HARNESSES = HERE / "harnesses"
ROOT = HERE.parent.parent
BUILD = ROOT / "build"
SUPPORT = BUILD / "tests/programs"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spvguard"
MULTIARCH = sysconfig.get_config_var("MULTIARCH")


def shell(line: str) -> list[str]:
    """The command that runs a line with the functions of scripts/common.sh, and any further words as its "$@"."""
    return ["bash", "-ec", f'source "$0"; {line}', str(ROOT / "scripts/common.sh")]


def set_up(line: str) -> bool:
    """Runs a line that installs or builds something. Its output goes to stderr, apart from the results."""
    return subprocess.run(shell(line), stdout=2, check=False).returncode == 0


@contextlib.contextmanager
def display() -> Iterator[str]:
    """Starts an X server that shows nothing, and gives its name."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()
