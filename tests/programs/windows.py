"""Windows programs of our own under Wine, each with a planted fault that a profile cures."""

import shlex
from functools import partial

from machine import BUILD, HARNESSES
from program import Program
from running import Run

SOURCES = HARNESSES / "windows"
BUILT = BUILD / "windows"
INSTALL = shlex.join([str(SOURCES / "set_up"), str(BUILT)])

# The results with the faults cured: 0 / 0 gives 0.
AVERAGES = "30\n7\n0\n75\n"
PIXELS = "1 2 3 1\n4 2 1 1\n0 0 0 0\n1 2 8 1\n"

# Wine is given a program's name in three ways. The profile spells each name in another case.
VULKAN = [str(BUILT / "prefix/drive_c/Our Games/Averages.exe"), r"C:\Our Games\average.spv"]
D3D11 = [r"C:\Our Games\Scene 11.EXE"]
D3D12 = ["C:/Our Games/scene12.exe"]


def wine(run: Run, command: list[str]) -> str:
    # others.toml names this argument, which must not be taken for the program.
    return run.execute(["wine", *command, "Launcher.exe"], wrapper=[SOURCES / "in_wine", BUILT / "prefix"])


def windows_program(name: str, about: str, stack: str, command: list[str], right: str, stage: str) -> Program:
    return Program(name, about, INSTALL, stack, partial(wine, command=command), quick=True, stage=stage,
                   settings=[f"profile={SOURCES}/cures.toml"], cured=lambda _: right,
                   controls={"default": [], "other-profile": [f"profile={SOURCES}/others.toml"]})


PROGRAMS = [
    windows_program("wine-vulkan-22", "a profile cures its division by zero", "system", VULKAN, AVERAGES, "compute"),
    windows_program("wine-vulkan-26", "the same on lavapipe 26", "current", VULKAN, AVERAGES, "compute"),
    windows_program("wine-d3d11-22", "a profile cures its NaN pixel", "system", D3D11, PIXELS, "fragment"),
    windows_program("wine-d3d11-26", "the same on lavapipe 26", "current", D3D11, PIXELS, "fragment"),
    # Wine 8 cannot bind a descriptor table on lavapipe 22.
    windows_program("wine-d3d12-26", "the same through Direct3D 12", "current", D3D12, PIXELS, "fragment"),
]
