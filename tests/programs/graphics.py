"""The programs that draw."""

import hashlib
import re
from functools import partial

from machine import HARNESSES, MULTIARCH, SUPPORT
from program import Program
from running import Failure, Run

ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
# Zink turns on the device's robustness, and by default the layer then leaves these two classes to the driver.
GUARD_ALL = ["bounds_uniform=zero", "bounds_image=zero"]
GLMARK2_SUCCESSES = 27


def vkcube(run: Run) -> str:
    run.execute(["vkcube", "--c", "50"])
    return ""


def glmark2(run: Run, zink_debug: str = "") -> str:
    output = run.execute(["glmark2", "--validate"], ZINK | {"ZINK_DEBUG": zink_debug})
    if not re.search(r"GL_RENDERER: +zink", output):
        raise Failure("glmark2 did not draw through Zink")
    scenes = [line for line in output.splitlines() if "Validation:" in line]
    successes = sum(line.endswith("Success") for line in scenes)
    if successes < GLMARK2_SUCCESSES:
        raise Failure(f"only {successes} of glmark2's scenes are right, not {GLMARK2_SUCCESSES}")
    return "\n".join(scenes)


def pictures(run: Run, pattern: str, count: int) -> str:
    """The digests of the pictures that a program saved, which must all differ."""
    digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(run.folder.glob(pattern))}
    if len(set(digests.values())) != count:
        raise Failure(f"{run.folder} should hold {count} different pictures named {pattern}")
    return "\n".join(f"{name} {digest}" for name, digest in digests.items())


def neverball(run: Run) -> str:
    (run.folder / ".neverball").mkdir(parents=True)
    (run.folder / ".neverball/neverballrc").write_text("width 400\nheight 300\naniso 0\n")
    run.execute(["/usr/games/neverball", "--level", "/usr/share/games/neverball/map-easy/easy.sol"],
                ZINK | {"SDL_AUDIODRIVER": "dummy", "LD_PRELOAD": str(SUPPORT / "libprograms_autoplay.so")})
    return pictures(run, "frame-*.ppm", 4)


def vkd3d_gears(run: Run) -> str:
    # The gears stand still when the clock does.
    run.execute([HARNESSES / "still_picture", "screen.xwd",
                 "env", f"LD_PRELOAD=/usr/lib/{MULTIARCH}/faketime/libfaketimeMT.so.1", "DONT_FAKE_MONOTONIC=1",
                 "FAKETIME=2020-01-01 00:00:00", "vkd3d-gears"])
    return pictures(run, "screen.xwd", 1)


def gfxreconstruct(run: Run) -> str:
    run.execute(["vkcube", "--c", "20"], {"VK_INSTANCE_LAYERS": "VK_LAYER_LUNARG_gfxreconstruct",
                                          "GFXRECON_CAPTURE_FILE": "cube.gfxr",
                                          "GFXRECON_CAPTURE_FILE_TIMESTAMP": "false"}, bare=True)
    run.execute(["gfxrecon-replay", "--screenshots", "5,15", "cube.gfxr"])
    return pictures(run, "screenshot*.bmp", 2)


GLMARK2 = "install_packages glmark2-x11 libgl1-mesa-dri"

PROGRAMS = [
    Program("vkcube", "50 frames", "install_packages vulkan-tools", "system", vkcube, quick=True),
    Program("glmark2", "--validate, on Zink 22", GLMARK2, "system", glmark2, quick=True, settings=GUARD_ALL),
    Program("glmark2-shader-objects", "the same on Zink 26, with shader objects", GLMARK2, "current",
            partial(glmark2, zink_debug="optimal_keys"), route="shader_object", settings=GUARD_ALL),
    Program("glmark2-libraries", "the same on Zink 26, with pipeline libraries", GLMARK2, "current",
            partial(glmark2, zink_debug="optimal_keys,noshobj,gpl"), route="pipeline_library", settings=GUARD_ALL,
            quick=True),
    # Its own indices are all constant, so it takes fixes to change the shaders that draw it.
    Program("neverball", "8 seconds of a level, on Zink 26", "install_packages neverball", "current", neverball,
            settings=[*GUARD_ALL, "fixes=webgpu,nan_output,invariant_position"]),
    Program("vkd3d-gears", "Direct3D 12 on Vulkan", "install_packages vkd3d-demos libfaketime x11-apps", "system",
            vkd3d_gears),
    Program("gfxreconstruct", "a capture of vkcube, replayed", "install_packages gfxreconstruct vulkan-tools", "system",
            gfxreconstruct),
]
