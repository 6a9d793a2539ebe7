"""Runs spvguard above and below other layers. scripts/other-layers installs and builds what this needs."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "programs"))
from machine import BUILD, ROOT, display  # noqa: E402

SYSTEM = Path("/usr/share/vulkan")
CANARY = "99"  # What tests/package/overrun.comp reads if it is not guarded.
SECONDS = 120


class Failure(Exception):
    pass


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


@dataclass
class Layer:
    manifest: Path
    variables: dict[str, str] = field(default_factory=dict)
    draws: bool = False  # It changes the picture, with shaders of its own.

    def description(self) -> dict[str, object]:
        """As an explicit layer, since only those can be put in order."""
        layer = json.loads(self.manifest.read_text())["layer"]
        if "/" in layer["library_path"]:
            layer["library_path"] = str(self.manifest.parent / layer["library_path"])
        return {key: value for key, value in layer.items() if not key.endswith("able_environment")}

    def name(self) -> str:
        return str(self.description()["name"])


# The fixes change shaders that need no guard, so that the picture is drawn with rewritten code.
SPVGUARD = Layer(BUILD / "share/vulkan/explicit_layer.d/VkLayer_spvguard.json",
                 {"VK_SPVGUARD_DUMP_DIR": "dumps", "VK_SPVGUARD_FIXES": "nan_output,invariant_position",
                  "VK_SPVGUARD_STRICT": "on", "VK_SPVGUARD_PROFILE": "none"})
OTHERS = {
    "validation": Layer(SYSTEM / "explicit_layer.d/VkLayer_khronos_validation.json"),
    "mangohud": Layer(SYSTEM / "implicit_layer.d/MangoHud.json",
                      {"MANGOHUD_CONFIG": "legacy_layout=0,custom_text=unchanging"}, draws=True),
    "vkbasalt": Layer(SYSTEM / "implicit_layer.d/vkBasalt.json", {"VKBASALT_CONFIG_FILE": "vkBasalt.conf"}, draws=True),
    "gfxreconstruct": Layer(SYSTEM / "explicit_layer.d/VkLayer_gfxreconstruct.json",
                            {"GFXRECON_CAPTURE_FILE": "capture.gfxr", "GFXRECON_CAPTURE_FILE_TIMESTAMP": "false",
                             "GFXRECON_CAPTURE_COMPRESSION_TYPE": "NONE"}),
}


class Run:
    """One run of a program under layers, from the application's down to the driver's, in a folder of its own."""

    def __init__(self, parent: Path, layers: list[Layer], report: bool = False) -> None:
        self.layers = layers
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        (self.folder / "vkBasalt.conf").write_text("effects = cas\ncasSharpness = 1.0\n")
        self.environment = {name: os.environ[name] for name in ["PATH", "DISPLAY", "VK_DRIVER_FILES", "LD_LIBRARY_PATH"]
                            if name in os.environ}
        # Some loaders go by the order in which they find the manifests, and others by the order of the names.
        manifests = [self.folder / f"{position}.json" for position in range(len(layers))]
        for layer, manifest in zip(layers, manifests):
            manifest.write_text(json.dumps({"file_format_version": "1.2.1", "layer": layer.description()}))
            self.environment |= layer.variables
        self.environment |= {"VK_LAYER_PATH": ":".join(map(str, manifests)), "VK_LOADER_DEBUG": "layer",
                             "VK_INSTANCE_LAYERS": ":".join(layer.name() for layer in layers),
                             "HOME": str(self.folder), "XDG_DATA_DIRS": str(self.folder),
                             "VK_SPVGUARD_REPORT": "report" if report else "none"}

    def start(self, command: list[str], **variables: str) -> subprocess.Popen[bytes]:
        with (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            return subprocess.Popen(command, cwd=self.folder, env=self.environment | variables, stdout=out, stderr=err,
                                    preexec_fn=lambda: signal.alarm(SECONDS))

    def finish(self, program: subprocess.Popen[bytes]) -> str:
        status = program.wait()
        out, err = ((self.folder / name).read_text(errors="replace") for name in ["out", "err"])
        expect(status == 0, f"{program.args!r} ended with status {status}:\n{err[-1000:]}")
        complaint = re.search(r".*(Validation Error|spvguard: (warning|error)).*", out + err)
        expect(not complaint, complaint[0] if complaint else "")
        if self.layers:
            order = re.findall(r" (VK_LAYER_\w+)$", err.partition("vkCreateDevice layer callstack")[2], re.MULTILINE)
            expect(order == [layer.name() for layer in self.layers], f"the loader made this chain: {order}")
        return out

    def overrun(self, shader: Path) -> str:
        output = self.finish(self.start([str(BUILD / "tests/bin/run_shader"), "overrun", str(shader)]))
        return " ".join(re.findall(r"^\d+$", output, re.MULTILINE))

    def picture(self) -> str:
        cube = self.start(["vkcube", "--c", "5", "--width", "256", "--height", "256"],
                          LD_PRELOAD=str(BUILD / "tests/other_layers/libother_layers_last_frame.so"))
        os.waitid(os.P_PID, cube.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        try:
            screen = subprocess.run(["xwd", "-root", "-silent"], capture_output=True, check=True).stdout
        finally:
            cube.send_signal(signal.SIGCONT)
        self.finish(cube)
        pixels = screen[-1024 * 768 * 4:]
        expect(len(set(pixels)) > 100, "there is no cube on the screen")
        return hashlib.sha256(pixels).hexdigest()

    def dumps(self, ending: str) -> list[bytes]:
        return [path.read_bytes() for path in self.folder.glob("dumps/*" + ending)]


def check_what_each_saw(run: Run, other: Layer, above: bool) -> None:
    """The order once more, by its effects."""
    seen, rewritten = len(run.dumps(".in.spv")), run.dumps(".out.spv")
    expect(rewritten, "spvguard changed none of vkcube's shaders")
    expect((seen > 2) == (other.draws and not above), f"spvguard saw {seen} shaders, and vkcube has 2")
    if other is OTHERS["gfxreconstruct"]:
        capture = (run.folder / "capture.gfxr").read_bytes()
        expect(all((code in capture) == above for code in rewritten), "the capture holds the other code")


def check_beside(other: Layer, folder: Path, shader: Path, bare_picture: str) -> None:
    expect(Run(folder, [other]).overrun(shader) == CANARY, "the overrun does not show without spvguard")
    picture = Run(folder, [other]).picture()
    expect((picture != bare_picture) == other.draws, "the other layer alone does not do to the picture what it should")
    for above in [True, False]:
        layers = [SPVGUARD, other] if above else [other, SPVGUARD]
        for report in [False, True]:
            print(f"  {'above' if above else 'below'}, report {'on' if report else 'off'}", flush=True)
            run = Run(folder, layers, report)
            expect(run.overrun(shader) == "0", "the overrun is not contained")
            expect(not report or '"hits":1' in (run.folder / "report").read_text(), "the overrun is not reported")
            run = Run(folder, layers, report)
            expect(run.picture() == picture, "the picture differs from that without spvguard")
            check_what_each_saw(run, other, above)


def main(names: list[str]) -> int:
    if not set(names) <= OTHERS.keys():
        print(f"the layers are: {' '.join(OTHERS)}", file=sys.stderr)
        return 2
    status = 0
    with tempfile.TemporaryDirectory() as scratch, display() as screen:
        os.environ["DISPLAY"] = screen
        folder, shader = Path(scratch), Path(scratch, "overrun.spv")
        subprocess.run(["glslangValidator", "--quiet", "-V", ROOT / "tests/package/overrun.comp", "-o", shader],
                       check=True)
        bare_picture = Run(folder, []).picture()
        for name in names or OTHERS:
            print(name, flush=True)
            try:
                check_beside(OTHERS[name], folder, shader, bare_picture)
                print("  passed")
            except Failure as failure:
                print(f"  FAILED: {failure}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
