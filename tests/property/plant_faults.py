#!/usr/bin/env python3
"""Shows that the property tests catch faults in the rewrite.

It copies the sources, plants every fault behind a switch, builds the copy once, and runs the tests with one fault on at
a time. The exit status is 1 if a fault goes unnoticed.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CODE, DEVICE = "Property.CodeIsValidAndNoProofIsWrong", "Property.DeviceAgreesWithModel"

# Several of the files are compiled as one unit, hence the guard.
SWITCH = """#ifndef PLANTED
#define PLANTED
#include <cstdlib>
#include <cstring>
static bool planted(const char* fault) {
  static const char* const chosen = std::getenv("SPVGUARD_PLANTED_FAULT");
  return chosen && std::strcmp(chosen, fault) == 0;
}
#endif
"""


@dataclass
class Fault:
    name: str
    test: str
    file: str  # Under core/.
    right: str  # An expression between « and », with enough around it to occur once.
    wrong: str


CHAINS, GUARD = "passes/bounds/chains.cpp", "passes/bounds/guard.cpp"
COPIES, PLANS = "passes/bounds/loop_copies.cpp", "passes/bounds/loop_plans.cpp"
RANGE, RANGES, VALUES = (f"analysis/{name}.cpp" for name in ("range", "integer_ranges", "values"))
ACCESSES = "passes/atomics/accesses.cpp"

FAULTS = [
    Fault("guard/lets_length_through", DEVICE, CHAINS, "b.compare(«spv::OpULessThan», index", "spv::OpULessThanEqual"),
    Fault("guard/compares_signed", DEVICE, CHAINS, "«b.compare(spv::OpULessThan, index, length)»",
          "b.compare(spv::OpSLessThan, index, length)"),
    Fault("guard/clamps_to_length", DEVICE, CHAINS, "b.constant(type, «verdict.length.value - 1»)",
          "verdict.length.value"),
    Fault("guard/clamps_signed", DEVICE, CHAINS, "b.glsl(«GLSLstd450UMin»", "GLSLstd450SMin"),
    Fault("guard/clamps_into_empty_array", DEVICE, CHAINS, "«placement != Placement::Clamped») {", "false"),
    Fault("guard/shares_across_branches", CODE, CHAINS,
          "«verdicts_.flow().dominates(shared_[place].block, block_)»", "true"),
    Fault("guard/shares_across_lengths", DEVICE, CHAINS, "{op, verdict.index_number, «length», 0}", "0"),
    Fault("guard/keeps_stand_in_value", DEVICE, GUARD, "«b.select(conditions.gate, value, otherwise)»", "value"),
    Fault("loops/span_one_short", DEVICE, COPIES, "«spv::OpUGreaterThan», room", "spv::OpUGreaterThanEqual"),
    Fault("loops/start_unchecked", DEVICE, COPIES, "«b.compare(spv::OpULessThan, first, length)»", "b.boolean(true)"),
    Fault("loops/forgets_lowest_term", DEVICE, PLANS, "span.low += «static_cast<Word>(range.low)»", "0"),
    Fault("range/limit_inclusive", CODE, RANGES, "«static_cast<uint64_t>(range.high) < limit»",
          "static_cast<uint64_t>(range.high) <= limit"),
    Fault("range/negative_is_below", CODE, RANGES, "return «range.low >= 0» &&", "true"),
    Fault("range/less_equal_is_less", CODE, RANGE, "within(value, read, read.low, «limit.high»);", "limit.high - 1"),
    Fault("range/greater_equal_is_greater", CODE, RANGE, "within(value, read, «limit.low», read.high);",
          "limit.low + 1"),
    Fault("range/comparisons_unsigned", CODE, RANGE, "const Range read = «is_signed» ?", "false"),
    Fault("range/difference", CODE, RANGE, "«left.low - right.high»", "left.low - right.low"),
    Fault("range/remainder", CODE, RANGE, "std::min(a.high, «b.high - 1»)", "std::max<int64_t>(b.high - 2, 0)"),
    Fault("range/or_is_maximum", CODE, RANGE, "«all_bits_of(a.high | b.high)»", "std::max(a.high, b.high)"),
    Fault("range/shift_always_logical", CODE, RANGE, "const Range v = «op == spv::OpShiftRightLogical»", "true"),
    Fault("range/minimum_unsigned", CODE, RANGE, "«number == GLSLstd450SMin || number == GLSLstd450SMax»", "false"),
    Fault("range/or_teaches_like_and", CODE, RANGES, "«test->is(holds ? spv::OpLogicalAnd : spv::OpLogicalOr)»",
          "test->is(spv::OpLogicalAnd, spv::OpLogicalOr)"),
    Fault("range/short_circuit_either_way", CODE, RANGES, "«skips_if == holds»", "false"),
    Fault("range/condition_outlives_branch", CODE, RANGES, "«values_.flow().dominates(condition.block, block)»",
          "true"),
    Fault("range/induction_unchecked", CODE, RANGES, "reach(assumed); «assumed.contains(reached)»", "true"),
    Fault("range/signed_below_length", CODE, RANGES, "«range_in(index, block, 0).as_signed().low >= 0»", "true"),
    Fault("range/store_in_one_arm", CODE, VALUES, "«flow_.dominates(earlier->block, block)»", "true"),
    Fault("range/ignores_later_stores", CODE, VALUES, "if («later != stores.end()»)", "false"),
    Fault("range/workgroup_one_smaller", CODE, "analysis/built_in_ranges.cpp", "«static_cast<int64_t>(most) - 1»",
          "std::max<int64_t>(static_cast<int64_t>(most) - 2, 0)"),
    Fault("promotion/skips_stores", CODE, "passes/atomics/promotion.cpp", "«instruction.is(spv::OpLoad, spv::OpStore)»",
          "instruction.is(spv::OpLoad)"),
    Fault("promotion/skips_composites", CODE, ACCESSES, "if («!can_split» ||", "true"),
    Fault("promotion/every_member", CODE, "analysis/footprints.cpp", "return «index < count» ?", "false"),
    Fault("promotion/store_drops_first_part", DEVICE, ACCESSES, "(Word index = «0»; index < type.length()", "1"),
    Fault("promotion/loop_skips_first_element", DEVICE, ACCESSES, "const Id zero = b.u32(«0»)", "1"),
]


def plant(texts: dict[str, str], faults: list[Fault]) -> None:
    """Every place is found in the sources as they are, so that one fault may lie inside another."""
    edits: dict[str, list[tuple[int, str]]] = {}
    for fault in faults:
        path = "core/" + fault.file
        before, right, after = re.split("[«»]", fault.right)
        if texts[path].count(before + right + after) != 1:
            sys.exit(f"{fault.name}: {path} does not have '{before + right + after}' just once")
        start = texts[path].index(before + right + after) + len(before)
        edits.setdefault(path, []).append((start, f'(planted("{fault.name}") ? ({fault.wrong}) : ('))
        edits[path].append((start + len(right), "))"))
    for path, insertions in edits.items():
        for place, text in sorted(insertions, reverse=True):
            texts[path] = texts[path][:place] + text + texts[path][place:]
        texts[path] = SWITCH + texts[path]


def build_copy(folder: Path, cmake_arguments: list[str]) -> Path:
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    texts = {name: (ROOT / name).read_bytes().decode("latin-1") for name in listing.split("\0") if name}
    plant(texts, FAULTS)
    for name, text in texts.items():
        path, content = folder / name, text.encode("latin-1")
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    build = folder / "build"
    subprocess.run(["cmake", "-S", folder, "-B", build, "-G", "Ninja", *cmake_arguments], check=True,
                   stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", build, "--target", "property_tests"], check=True, stdout=sys.stderr)
    return build / "tests/bin/property_tests"


def first_failure(program: Path, test: str, fault: str, seed: int = 0, seconds: int = -1) -> str:
    """With `seconds`, it is the long mode from `seed` on. Empty if the test passes."""
    long_mode = {"SPVGUARD_PROPERTY_SEED": str(seed), "SPVGUARD_PROPERTY_SECONDS": str(seconds)} if seconds >= 0 else {}
    run = subprocess.run([str(program), "--gtest_filter=" + test, "--gtest_throw_on_failure"], check=False, text=True,
                         capture_output=True, env={**os.environ, **long_mode, "SPVGUARD_PLANTED_FAULT": fault})
    if run.returncode == 0:
        return ""
    failure = re.search(r"^Seed \d+, .*", run.stdout, re.MULTILINE)
    if not failure:
        sys.exit(f"{test} failed with no seed:\n{run.stdout}{run.stderr}")
    return failure.group()


def later_failure(program: Path, fault: Fault) -> str:
    """For a fault that the quick seeds miss. The seed must pass without it."""
    failure = first_failure(program, fault.test, fault.name, seed=20, seconds=300)
    if failure and first_failure(program, fault.test, "none", seed=int(failure.split()[1].rstrip(",")), seconds=0):
        sys.exit(f"{fault.test} fails with no fault planted: {failure}")
    return failure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/planted", help="where the copy goes")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the faults whose names match")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
    arguments = parser.parse_args()
    faults = [fault for fault in FAULTS if re.search(arguments.only, fault.name)]
    if not faults:
        parser.error("no fault matches --only")

    program = build_copy(arguments.folder, ["-D" + each for each in arguments.D])
    for test in sorted({fault.test for fault in faults}):
        if failure := first_failure(program, test, "none"):
            sys.exit(f"{test} fails with no fault planted: {failure}")
    missed = 0
    for fault in faults:
        failure = first_failure(program, fault.test, fault.name) or later_failure(program, fault)
        missed += not failure
        print(f"{fault.name:36} {failure[:100] or 'MISSED'}", flush=True)
    print(f"{len(faults) - missed} of {len(faults)} caught")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
