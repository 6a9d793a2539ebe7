"""Drives a running program through hide, hunt, a live edit and a live fix, and checks each step by a screenshot."""

import contextlib
import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import windows
from graphics import ZINK
from machine import BUILD, shell
from program import Program
from running import Failure, Run

Colour = tuple[int, int, int]
BLACK, MAGENTA, BLUE, CYAN = (0, 0, 0), (255, 0, 255), (0, 0, 255), (0, 255, 255)
SPVGUARD = str(BUILD / "bin/spvguard")
SECONDS_TO_START = 90


@dataclass(frozen=True)
class Scene:
    command: Sequence[str]
    # A pixel of the object to hunt.
    pixel: tuple[int, int]
    # For an object that moves: what is behind it. Any other keeps its colour.
    background: Colour | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    wrapper: Sequence[str | Path] = ()


def plant_nan(file: Path) -> None:
    """As the editor: makes the shader paint cyan, but with a NaN in place of the green."""
    text = file.read_text()
    output = re.search(r"layout\(location = 0[^)]*\) out vec4 (\w+);", text)
    if not output:
        raise Failure(f"{file} is not GLSL with a colour")
    file.write_text(text.replace("void main()", "void original()") +
                    f"void main() {{ original(); {output[1]} = vec4(0, 1 + sqrt(-gl_FragCoord.x), 1, 1); }}\n")


class Session:
    def __init__(self, run: Run, scene: Scene) -> None:
        self.run, self.scene = run, scene
        self.environment = run.environment() | {"VISUAL": f"{sys.executable} -B {__file__}"}
        self.first = BLACK

    def screenshot(self) -> bytes:
        """xwd fails if a window closes while it looks, as Wine's do at the start."""
        for _ in range(5):
            done = subprocess.run(["xwd", "-root", "-silent", "-nobdrs"], env=self.environment, capture_output=True,
                                  check=False)
            if done.returncode == 0:
                return done.stdout
        raise Failure(f"xwd: {done.stderr.decode(errors='replace')}")

    def colour(self, name: str = "last") -> Colour:
        """Also keeps the screenshot."""
        shot = self.screenshot()
        (self.run.folder / f"{name}.xwd").write_bytes(shot)
        header = struct.unpack(">20I", shot[:80])
        header_size, pixel_size, row_size, colour_map_size = header[0], header[11] // 8, header[12], header[19] * 12
        start = header_size + colour_map_size + self.scene.pixel[1] * row_size + self.scene.pixel[0] * pixel_size
        return shot[start + 2], shot[start + 1], shot[start]

    def shows_object(self, name: str = "last") -> bool:
        colour = self.colour(name)
        if self.scene.background:
            return colour not in (self.scene.background, BLACK, MAGENTA, BLUE, CYAN)
        return colour == self.first != BLACK

    def spvguard(self, *words: str) -> str:
        done = subprocess.run([SPVGUARD, *words], env=self.environment, capture_output=True, text=True, timeout=120,
                              stdin=subprocess.DEVNULL, check=False)
        if done.returncode != 0:
            raise Failure(f"spvguard {' '.join(words)}: {done.stderr.strip()}")
        return done.stdout

    def expect(self, name: str, colour: Colour, *words: str) -> None:
        """The command must not return before its change is on the screen, so this looks just once."""
        self.spvguard(*words)
        if (seen := self.colour(name)) != colour:
            raise Failure(f"after spvguard {' '.join(words)}, the object is {seen}, not {colour}")

    def wait_for_picture(self, game: subprocess.Popen[bytes]) -> None:
        deadline, same = time.monotonic() + SECONDS_TO_START, 0
        while same < 4:
            if game.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"the program shows no picture; see {self.run.folder}")
            time.sleep(0.3)
            same = same + 1 if self.shows_object("first") else 0
            self.first = self.colour()

    def hunt(self) -> tuple[str, int]:
        answers = 0
        with subprocess.Popen([SPVGUARD, "live", "hunt"], env=self.environment, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1) as hunt:
            assert hunt.stdin and hunt.stdout and hunt.stderr
            for line in hunt.stderr:
                if "hiding" in line:
                    answers += 1
                    hunt.stdin.write("n\n" if self.shows_object() else "y\n")
            found = hunt.stdout.read().strip()
        if hunt.returncode != 0 or not self.shows_object("hunted"):
            raise Failure("the hunt found nothing, or left the object hidden")
        return found, answers

    def play(self) -> str:
        shaders = json.loads(self.spvguard("live", "list", "--json"))["shaders"]
        shader, answers = self.hunt()
        self.spvguard("live", "set", f"hide={shader}")
        if self.shows_object("hidden"):
            raise Failure("the object is not hidden")
        self.expect("highlighted", MAGENTA, "live", "set", "hide=none", f"highlight={shader}")
        self.spvguard("live", "reset")
        if not self.shows_object("reset"):
            raise Failure("the object did not come back")
        self.expect("edited", BLUE, "edit", shader)
        self.expect("fixed", CYAN, "live", "set", "fixes=math_domain")
        return f"{len(shaders)} shaders in use, a hunt of {answers} looks; hidden, highlighted, edited and fixed"


@contextlib.contextmanager
def launched(run: Run, scene: Scene) -> Iterator[subprocess.Popen[bytes]]:
    words = [*map(str, scene.wrapper), SPVGUARD, "run", "--set", "live=on", "--", "env",
             *(f"{key}={value}" for key, value in scene.variables.items()), *scene.command]
    with open(run.folder / "output", "wb") as output, subprocess.Popen(
            [*shell(f'cd "$HOME"; on_{run.stack}_stack "$@"'), *words], env=run.environment(), stdin=subprocess.DEVNULL,
            stdout=output, stderr=output, start_new_session=True) as game:
        try:
            yield game
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(game.pid, signal.SIGKILL)


def drive(run: Run, scene: Scene) -> str:
    (run.folder / ".neverball").mkdir(parents=True)
    (run.folder / ".neverball/neverballrc").write_text("width 400\nheight 300\naniso 0\n")
    session = Session(run, scene)
    with launched(run, scene) as game:
        session.wait_for_picture(game)
        shown = session.play()
        if game.poll() is not None:
            raise Failure("the program has ended")
    if warning := re.search(r"spvguard: .*", (run.folder / "output").read_text(errors="replace")):
        raise Failure(warning[0])
    return shown


def live_program(name: str, about: str, install: str, stack: str, scene: Scene, quick: bool = True) -> Program:
    return Program(name, about, f"install_packages x11-apps spirv-cross; {install}", stack, partial(drive, scene=scene),
                   quick=quick, judges_itself=True)


def neverball(zink_debug: str) -> Scene:
    return Scene(["/usr/games/neverball", "--level", "/usr/share/games/neverball/map-easy/easy.sol"], (352, 495),
                 variables=ZINK | {"SDL_AUDIODRIVER": "dummy", "ZINK_DEBUG": zink_debug})


PROGRAMS = [
    live_program("live-vkcube", "spvguard live on a program that records once", "install_packages vulkan-tools",
                 "system", Scene(["vkcube"], (350, 350), background=(51, 51, 51))),
    live_program("live-neverball", "the same on Zink 26, with pipeline libraries", "install_packages neverball",
                 "current", neverball("optimal_keys,noshobj,gpl")),
    live_program("live-neverball-objects", "the same with shader objects", "install_packages neverball", "current",
                 neverball("optimal_keys"), quick=False),
    live_program("live-d3d11", "the same on Direct3D 11 under Wine", windows.INSTALL, "current",
                 Scene(["wine", r"C:\Our Games\Village.exe"], (170, 110),
                       wrapper=[windows.SOURCES / "in_wine", windows.BUILT / "prefix"])),
]

if __name__ == "__main__":
    plant_nan(Path(sys.argv[1]))
