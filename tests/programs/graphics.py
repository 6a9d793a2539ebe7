"""The programs that draw."""

import re
from functools import partial

from program import Program
from running import Failure, Run

ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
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


GLMARK2 = "install_packages glmark2-x11 libgl1-mesa-dri"

PROGRAMS = [
    Program("vkcube", "50 frames", "install_packages vulkan-tools", "system", vkcube, quick=True),
    # Zink turns on robustBufferAccess, and here its only dynamic indices are into arrays that end uniform blocks. By
    # default those are left to the driver, and no shader would change.
    Program("glmark2", "--validate, on Zink 22", GLMARK2, "system", glmark2, quick=True,
            settings=["bounds_uniform=zero"]),
    Program("glmark2-shader-objects", "the same on Zink 26, with shader objects", GLMARK2, "current",
            partial(glmark2, zink_debug="optimal_keys"), route="shader_object"),
    Program("glmark2-libraries", "the same on Zink 26, with pipeline libraries", GLMARK2, "current",
            partial(glmark2, zink_debug="optimal_keys,noshobj,gpl"), route="pipeline_library"),
]
