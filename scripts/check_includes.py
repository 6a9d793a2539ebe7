#!/usr/bin/env python3
"""Checks that the product's includes point one way, and that only a few files talk to the operating system.

Run it from the project's root, with the files to check. docs/contributing/README.md explains the rules.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "core/include/"
SHARED = ["layer/os/", "layer/settings/", "layer/findings/"]

# What each folder may include besides itself. A file follows the first row whose folder holds it.
MAY_INCLUDE: dict[str, list[str]] = {
    PUBLIC: [],
    "core/ir/": [PUBLIC],
    "core/analysis/": [PUBLIC, "core/ir/"],
    "core/passes/": [PUBLIC, "core/ir/", "core/analysis/"],
    "core/reflect/": [PUBLIC, "core/ir/", "core/analysis/"],
    "core/": [],
    "layer/os/": [PUBLIC],
    "layer/settings/": [PUBLIC, "layer/os/"],
    "layer/findings/": [PUBLIC, "layer/os/"],
    "layer/": [PUBLIC],
    "manifests/": [PUBLIC, *SHARED],
    "cli/": [PUBLIC, *SHARED],
}

# Kinds of header: a name for messages, a pattern, and the only places that may include one.
RESTRICTED = [
    ("the header of rewrite(), which calls the passes", r"core/include/spvguard/(rewrite|spvguard)\.h",
     [PUBLIC, "core/rewrite.cpp", "layer/", "cli/", "manifests/"]),
    ("a header of the operating system",
     r"(sys|linux)/.*|(dirent|dlfcn|fcntl|link|poll|pthread|pwd|sched|signal|spawn|syslog|termios|unistd|windows)\.h"
     r"|csignal",
     ["layer/os/", "cli/common/process.cpp"]),
]
VULKAN = r"vulkan/.*|vulkan_compat\.h|volk\.h"
WITHOUT_VULKAN = ("core/", *SHARED)

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.*?)[>"]')


def objections(file: str, header: str, is_quoted: bool) -> Iterator[str]:
    """Yields each reason why the file may not include the header."""
    folder = next((folder for folder in MAY_INCLUDE if file.startswith(folder)), None)
    if folder is None:
        return
    if header.startswith("spvguard/"):
        header = PUBLIC + header
    if (is_quoted or header.startswith((PUBLIC, "core/", "layer/", "cli/", "tests/"))) and (
            ".." in header or not header.startswith((folder, *MAY_INCLUDE[folder]))):
        yield f"{folder} may include only {', '.join([folder, *MAY_INCLUDE[folder]])}, by paths from the root"
    for kind, pattern, places in RESTRICTED:
        if re.fullmatch(pattern, header) and not file.startswith(tuple(places)):
            yield f"this is {kind}; it belongs in {', '.join(places)}"
    if re.fullmatch(VULKAN, header) and file.startswith(WITHOUT_VULKAN):
        yield f"{folder} knows nothing of Vulkan"


def main() -> int:
    failed = False
    for argument in sys.argv[1:]:
        file = Path(argument).resolve().relative_to(Path.cwd())
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if include := INCLUDE.match(line):
                for objection in objections(file.as_posix(), include[2], include[1] == '"'):
                    print(f"{file}:{number}: {include[2]}: {objection}")
                    failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
