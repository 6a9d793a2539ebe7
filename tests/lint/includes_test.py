"""Each rule of scripts/check_includes.py refuses an include, and is silent on its allowed twin."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"

# A header, a file that may include it, and one that may not.
TWINS = [
    ('"core/passes/context.h"', "core/rewrite.cpp", "core/analysis/a.cpp"),
    ('"core/analysis/range.h"', "core/passes/bounds/a.cpp", "core/ir/a.cpp"),
    ('"core/ir/module.h"', "core/reflect/a.cpp", "layer/a.cpp"),
    ("<core/ir/module.h>", "tests/core/a.cpp", "cli/a.cpp"),
    ("<spvguard/rewrite.h>", "layer/routes/a.cpp", "core/passes/a.h"),
    ('"layer/settings/log.h"', "cli/a.cpp", "layer/findings/a.cpp"),
    ('"layer/findings/finding.h"', "layer/report/a.cpp", "layer/os/a.cpp"),
    ('"layer/chain.h"', "layer/state/a.cpp", "cli/test/a.cpp"),
    ('"cli/command.h"', "cli/run/a.cpp", "layer/a.cpp"),
    ('"layer/os/../chain.h"', "tests/a.cpp", "layer/os/a.cpp"),
    ("<unistd.h>", "layer/os/a.cpp", "layer/report/a.cpp"),
    ("<sys/wait.h>", "cli/common/process.cpp", "cli/common/process.h"),
    ("<vulkan/vulkan_core.h>", "layer/state/a.cpp", "layer/settings/a.cpp"),
]


def check(file, header):
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, file)
        path.parent.mkdir(parents=True)
        path.write_text(f"#include <vector>\n#include {header}\n")
        return subprocess.run([sys.executable, SCRIPT, file], cwd=root, capture_output=True, text=True)


class Includes(unittest.TestCase):
    def test_twins(self):
        for header, allowed, refused in TWINS:
            with self.subTest(header):
                silent, refusal = check(allowed, header), check(refused, header)
                self.assertEqual((silent.returncode, silent.stdout + silent.stderr), (0, ""))
                self.assertEqual(refusal.returncode, 1)
                self.assertIn(f"{refused}:2: {header[1:-1]}: ", refusal.stdout)


if __name__ == "__main__":
    unittest.main()
