#!/usr/bin/env python3
"""Every relative link in the manual leads to a file and a heading, and every source path that it cites exists."""

import re
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/**/*.md", "layer/**/*.md", "tests/**/*.md"]

CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)")
SOURCE_PATH = re.compile(r"(?<![\w/.-])(?:core|layer|cli|manifests|tests|scripts|docs|\.ci)/[\w./*<>-]*")


def prose_of(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them: in lower case, with hyphens for spaces, and with no other punctuation."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose_of(page))}


def broken_links(page: Path) -> Iterator[str]:
    for file, anchor in RELATIVE_LINK.findall(prose_of(page)):
        target = page.parent / file if file else page
        if not target.exists():
            yield f"no file {file}"
        elif anchor and anchor not in anchors_of(target):
            yield f"no heading {file}#{anchor}"


def missing_paths(page: Path, root: Path) -> Iterator[str]:
    """A path may hold `*`, or a placeholder such as `<name>`. Some file must then match it."""
    for cited in SOURCE_PATH.findall(page.read_text(encoding="utf-8")):
        path = cited.rstrip("./")
        if not any(root.glob(re.sub(r"<\w+>", "*", path))):
            yield f"no path {path}"


def problems_in(root: Path) -> list[str]:
    return [f"{page.relative_to(root)}: {problem}" for pattern in PAGES for page in sorted(root.glob(pattern))
            for problem in (*broken_links(page), *missing_paths(page, root))]


class References(unittest.TestCase):
    maxDiff = None

    def test_the_manual_has_none_that_is_broken(self) -> None:
        self.assertTrue((ROOT / "docs/README.md").exists())
        self.assertEqual(problems_in(ROOT), [])

    def test_each_kind_of_broken_one_is_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "docs").mkdir()
            (root / "docs/page.md").write_text("# The `run` command\n```sh\n# Comment\n```\n[up](../README.md#gone)\n")
            (root / "README.md").write_text(
                "[good](docs/page.md#the-run-command), [web](https://example.org/#top), `docs/<name>.md`, build/cli/x\n"
                "[bad](gone.md), [bad](docs/page.md#comment), [bad](#nowhere), core/gone.cpp.\n")
            self.assertEqual(problems_in(root), [
                "README.md: no file gone.md", "README.md: no heading docs/page.md#comment",
                "README.md: no heading #nowhere", "README.md: no path core/gone.cpp",
                "docs/page.md: no heading ../README.md#gone"])


if __name__ == "__main__":
    unittest.main()
