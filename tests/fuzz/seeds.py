"""Usage: seeds.py TARGET FOLDER. Makes a fuzz target's first inputs from the project's own files."""

import base64
import json
import re
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAGES = {"vertex": "vert", "tessellation_control": "tesc", "tessellation_evaluation": "tese", "geometry": "geom",
          "fragment": "frag", "compute": "comp", "task": "task", "mesh": "mesh", "ray_generation": "rgen",
          "intersection": "rint", "any_hit": "rahit", "closest_hit": "rchit", "miss": "rmiss", "callable": "rcall"}
SCRATCH = "scratch.spv"


def compiled(command: list[str], source: bytes, folder: Path) -> bytes:
    subprocess.run([*command, "-o", SCRATCH], input=source, cwd=folder, capture_output=True, check=True)
    code = (folder / SCRATCH).read_bytes()
    (folder / SCRATCH).unlink()
    return code


def modules_of(test: Path, debug: list[str], folder: Path) -> Iterator[bytes]:
    directives, *parts = re.split(r"^\[(.*)\]\n", test.read_text(), flags=re.MULTILINE)
    target = ["--target-env", "vulkan1.0" if "\ntarget vulkan1.0" in directives else "vulkan1.2"]
    common = ""
    for header, source in zip(parts[::2], parts[1::2]):
        stage, *flags = header.split()
        if stage == "common":
            common = source
        elif "spirv" in flags:
            yield compiled(["spirv-as", *target, "-"], source.encode(), folder)
        else:
            glsl = "#version 460\n" + re.sub(r"#version.*", "", common + source)
            defines = [f"-D{macro}" for macros in re.findall(r"define=(\S+)", header) for macro in macros.split(",")]
            command = ["glslangValidator", *target, *debug, *defines, "--stdin", "-S", STAGES[stage]]
            yield compiled(command, glsl.encode(), folder)


def spirv(folder: Path) -> Iterator[bytes]:
    """The shaders of the suite, as compiled and optimized, and some with debug information."""
    for number, test in enumerate(sorted(ROOT.glob("tests/shaders/**/*.spvtest"))):
        for module in modules_of(test, ["-g"] if number % 4 == 0 else [], folder):
            yield module
            try:
                optimized = compiled(["spirv-opt", "-O", "--skip-validation", "-"], module, folder)
            except subprocess.CalledProcessError:
                continue  # The module is newer than this spirv-opt.
            yield optimized[:16] + struct.pack("<I", number) + optimized[20:]  # Other options; see spirv.h.
    yield from modules_of(ROOT / "tests/shaders/local/function_parameters.spvtest", ["-gVS"], folder)


def settings(_: Path) -> Iterator[bytes]:
    """The shipped profiles, and the manual's examples and tables."""
    texts = [path.read_text() for path in sorted(ROOT.glob("manifests/profiles/*.toml"))]
    for path in sorted(ROOT.glob("docs/*/*.md")):
        texts += re.findall(r"```toml\n(.*?)```", path.read_text(), flags=re.DOTALL)
    for page in ("settings", "profiles", "fixes"):
        text = (ROOT / f"docs/reference/{page}.md").read_text()
        for name, rest in re.findall(r"^\| `([a-z_0-9]+)`(.*)", text, re.MULTILINE):
            values = [value.strip('"') for value in re.findall(r"`(.*?)`", rest)][:3]
            for key, value in [("fixes", name)] if page == "fixes" else [(name, value) for value in values]:
                texts += [f"{key}={value}\nVK_SPVGUARD_{key.upper()}={value}\n+{key}={value}\n",
                          f"spvguard_rewrite.{key} = {value}\n",
                          f"[[rule]]\nshader = ['*.frag', '0123456789abcdef']\n{key} = '{value}'\nstrict = true\n"]
    yield from (f"{text}\x1esky.frag\x1ewine\x1eC:\\Game.exe\x1e570".encode() for text in texts)
    yield from (texts[0].replace("\n", "\r\n").encode(encoding) for encoding in ("utf-8-sig", "utf-16"))


def foz(_: Path) -> Iterator[bytes]:
    """Each way to store a module. The reader does not look into the code, so a few words will do."""
    def entry(tag: int, key: int, payload: bytes, deflate: bool) -> bytes:
        stored = zlib.compress(payload) if deflate else payload
        fields = struct.pack("<4I", len(stored), 1 + deflate, zlib.crc32(stored), len(payload))
        return b"%024x%016x" % (tag, key) + fields + stored

    def module(**fields: object) -> bytes:
        return json.dumps({"version": 6, "shaderModules": {"0": {"flags": 0, "codeSize": 12, **fields}}}).encode()

    header = b"\x81FOSSILIZEDB\0\0\0\6"
    varints = module(varintOffset=0, varintSize=8) + b"\0\x83\x84\x8c\x39\x80\x80\x04\x01"
    text = module(code=base64.b64encode(struct.pack("<3I", 0x07230203, 0x10000, 1)).decode())
    yield from (header + entry(4, 1, payload, deflate) for payload in (varints, text) for deflate in (False, True))
    yield header + entry(6, 1, b"{}", False) + entry(4, 1, varints, True) + entry(4, 2, text, False) * 2


def main(target: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, seed in enumerate({"spirv": spirv, "settings": settings, "foz": foz}[target](folder)):
        (folder / f"{number:04}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
