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
import time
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
    """One wrong expression. Those of one name are planted together."""

    name: str
    test: str
    file: str  # Under core/.
    right: str  # An expression between « and », with enough around it to occur once.
    wrong: str
    needs: str = ""  # A trait that not every device allows.


CHAINS, GUARD = "passes/bounds/chains.cpp", "passes/bounds/guard.cpp"
COPIES, PLANS = "passes/bounds/loop_versioning.cpp", "passes/bounds/loop_plans.cpp"
RANGE, RANGES, VALUES = (f"analysis/{name}.cpp" for name in ("range", "integer_ranges", "value_numbering"))
ROBUSTNESS, TEXELS = "passes/bounds/robustness.cpp", "passes/bounds/texels.cpp"
ACCESSES, NON_UNIFORM = "passes/atomics/access_promoter.cpp", "analysis/non_uniform.cpp"
BOUNDS, MERGING = "passes/bounds/bounds.cpp", "passes/bounds/branch_merging.cpp"
SPECIALIZED, GUARDS = "analysis/specialized_values.cpp", "the device's guards"

FAULTS = [
    Fault("guard/lets_length_through", DEVICE, CHAINS, "spv::OpULessThanEqual : «spv::OpULessThan»;",
          "spv::OpULessThanEqual"),
    Fault("guard/compares_signed", DEVICE, CHAINS, "«b.compare(op, index, against)»",
          "b.compare(op == spv::OpULessThan ? Op{spv::OpSLessThan} : op, index, against)"),
    Fault("guard/clamps_to_length", DEVICE, CHAINS, "b.constant(type, «literal - 1»)", "literal"),
    Fault("guard/clamps_signed", DEVICE, CHAINS, "«GLSLstd450UMin», type, {index, last}", "GLSLstd450SMin"),
    Fault("guard/clamps_into_empty_array", DEVICE, CHAINS, "«form != GuardForm::Clamped» && policy", "false"),
    Fault("guard/shares_across_branches", CODE, CHAINS,
          "«planner_.flow().dominates(cache_[position].block, block_)»", "true"),
    Fault("guard/shares_across_lengths", DEVICE, CHAINS, "{op, plan.index_number, «against», ", "0"),
    Fault("guard/keeps_stand_in_value", DEVICE, GUARD, "«b.select(conditions.predicate, value, otherwise)»", "value"),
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
    Fault("capabilities/implied_is_ignored", CODE, "ir/module.cpp", "«implications_of(capability)»",
          "std::span<const Implication>()"),
    Fault("capabilities/implied_is_ignored", CODE, NON_UNIFORM,
          "«module.annotations().ids_with(spv::DecorationNonUniform)»;",
          "module.has_capability(spv::CapabilityShaderNonUniform) ? "
          "module.annotations().ids_with(spv::DecorationNonUniform) : Words()"),
    Fault("groups/decoration_repeats", CODE, "ir/annotations.cpp", "«annotation.is(op)» &&", "false"),
    Fault("copies/non_uniform_is_ignored", CODE, NON_UNIFORM,
          "«pointer.is(spv::OpCopyObject, spv::OpPhi, spv::OpSelect)»", "false"),
    Fault("linked/first_size_only", CODE, "analysis/workgroup_size.cpp", "«constant->kind() == Kind::Constant» &&",
          "sizes.empty() && constant->kind() == Kind::Constant"),
    Fault("signedness/numbers_without_type", DEVICE, VALUES, "«is_int32(module_.type_of(id))» ? 0", "true"),
    Fault("signedness/numbers_without_type", DEVICE, CHAINS, "«own_type.width() < width» &&", "false"),
    Fault("signedness/widens_with_sign", DEVICE, GUARD, "«b.convert(b.int_type(width, type.is_signed()), value)»",
          "b.emit(spv::OpSConvert, b.int_type(width, true), {value})"),
    Fault("descriptors/length_of_first", DEVICE, CHAINS, "«b.emit(path.chain_op(), type, path.chain_prefix(), choice)»",
          "b.emit(path.chain_op(), type, path.chain_prefix(), {b.u32(0)})"),
    Fault("descriptors/count_one_more", DEVICE, "passes/bounds/index_planner.cpp", "(«known.count», kLongestLiteral)",
          "known.count + 1", needs="non-uniform descriptors"),
    Fault("images/clamps_to_zero", DEVICE, TEXELS, "«b.binary(spv::OpISub, length, b.splat(length, 1))»",
          "b.splat(length, 0)"),
    Fault("images/height_is_width", DEVICE, TEXELS, "component(size, «axis»)", "0"),
    Fault("robust/partial_element_is_dropped", DEVICE, ROBUSTNESS, "«element_has_parts(module, step.container)») {",
          "false", needs="robustness"),
    Fault("robust/uniform_index_wraps", DEVICE, ROBUSTNESS,
          "if («is_provably_in_bounds(as_length, step.index, 0, block)») {", "true", needs="robustness"),
    Fault("robust/uniform_tail_is_zero", DEVICE, ROBUSTNESS, "«context_.options.left_to_driver.uniform_tails»",
          "false", needs="robustness"),
    Fault("crowd/no_turns_for_length", DEVICE, CHAINS, "«b.compare(spv::OpIEqual, first, choice)»", "b.boolean(true)",
          needs="non-uniform descriptors"),
    Fault("device/no_cap", DEVICE, CHAINS, "if («!stop.cap») return", "true", needs=GUARDS),
    Fault("device/cap_ignores_start", DEVICE, ROBUSTNESS, "«(UINT32_MAX - start) / stride - 1»", "UINT32_MAX / stride",
          needs=GUARDS),
    Fault("device/shared_cap_too_low", DEVICE, CHAINS, "length, b.u32(«margin»))", "0", needs=GUARDS),
    Fault("device/shared_cap_too_high", DEVICE, CHAINS, "b.u32(«0 - margin»)", "0", needs=GUARDS),
    Fault("device/shares_after_other_members", DEVICE, ROBUSTNESS, "|| «start != 0» ||", "false", needs=GUARDS),
    Fault("device/takes_atomics", DEVICE, BOUNDS, "«use.is(spv::OpAtomicStore)»", "true", needs=GUARDS),
    Fault("device/load_after_store", DEVICE, BOUNDS, "«!after_stores_.contains(load.id())»", "true", needs=GUARDS),
    Fault("merging/any_condition", DEVICE, MERGING, "«next->next().operand(0) != first.condition()»", "false"),
    Fault("merging/any_condition", DEVICE, MERGING, "«first.next().operand(0) != second.next().operand(0)»", "false"),
    Fault("merging/crosses_anything", DEVICE, MERGING, "«!can_cross_an_access(module_, *next)»",
          "!next->is(spv::OpLoad) && !can_cross_an_access(module_, *next)"),
    Fault("constants/takes_default", CODE, SPECIALIZED, "«entry == given_->end()»", "true"),
    Fault("constants/not_noted", CODE, SPECIALIZED, "if («spec_id») asked_", "std::optional<Word>()"),
]


def plant(texts: dict[str, str], faults: list[Fault]) -> None:
    """Every place is found in the sources as they are, so that one fault may lie inside another."""
    edits: dict[str, list[tuple[int, str]]] = {}
    for fault in faults:
        path = "core/" + fault.file
        # clang-format may break a line at any space, or after an opening bracket.
        pattern = re.escape(fault.right).replace(r"\ ", r"\s+").replace(r"\(", r"\(\s*")
        found = list(re.finditer(pattern.replace("«", "(").replace("»", ")"), texts[path]))
        if len(found) != 1:
            sys.exit(f"{fault.name}: {path} has '{fault.right}' {len(found)} times, and should have it once")
        start, end = found[0].span(1)
        edits.setdefault(path, []).append((start, f'(planted("{fault.name}") ? ({fault.wrong}) : ('))
        edits[path].append((end, "))"))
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


Run = subprocess.CompletedProcess[str]


def run_test(program: Path, test: str, fault: str, seed: int = 0, seconds: int = -1) -> Run:
    """With `seconds`, it is the long mode from `seed` on."""
    long_mode = {"SPVGUARD_PROPERTY_SEED": str(seed), "SPVGUARD_PROPERTY_SECONDS": str(seconds)} if seconds >= 0 else {}
    return subprocess.run([str(program), "--gtest_filter=" + test, "--gtest_throw_on_failure"], check=False, text=True,
                          capture_output=True, env={**os.environ, **long_mode, "SPVGUARD_PLANTED_FAULT": fault})


def failure_in(run: Run) -> str:
    """Empty if the test passed."""
    if run.returncode == 0:
        return ""
    failure = re.search(r"^Seed \d+, .*", run.stdout, re.MULTILINE)
    if not failure:
        sys.exit(f"a test failed with no seed:\n{run.stdout}{run.stderr}")
    return failure.group()


def later_failure(program: Path, fault: Fault, seconds: int) -> str:
    """For a fault that the quick seeds miss. A seed that also fails without it is named and passed over."""
    first, deadline = 20, time.monotonic() + seconds
    while (left := int(deadline - time.monotonic())) > 0:
        failure = failure_in(run_test(program, fault.test, fault.name, first, left))
        if not failure:
            break
        seed = int(failure.split()[1].rstrip(","))
        if not failure_in(run_test(program, fault.test, "none", seed, seconds=0)):
            return failure
        print(f"With no fault planted: {failure[:100]}", flush=True)
        first = seed + 1
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/planted", help="where the copy goes")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the faults whose names match")
    parser.add_argument("--seconds", type=int, default=300, help="of the long mode, for each fault that needs it")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
    arguments = parser.parse_args()
    faults = list({fault.name: fault for fault in FAULTS if re.search(arguments.only, fault.name)}.values())
    if not faults:
        parser.error("no fault matches --only")

    program = build_copy(arguments.folder, ["-D" + each for each in arguments.D])
    clean = {test: run_test(program, test, "none") for test in sorted({fault.test for fault in faults})}
    for test, run in clean.items():
        if failure := failure_in(run):
            sys.exit(f"{test} fails with no fault planted: {failure}")
    missed = skipped = 0
    for fault in faults:
        if fault.needs and f", 0 with {fault.needs}" in clean[fault.test].stdout:
            skipped += 1
            print(f"{fault.name:36} SKIPPED: the device lacks {fault.needs}", flush=True)
            continue
        failure = failure_in(run_test(program, fault.test, fault.name))
        failure = failure or later_failure(program, fault, arguments.seconds)
        missed += not failure
        print(f"{fault.name:36} {failure[:100] or 'MISSED'}", flush=True)
    print(f"{len(faults) - missed - skipped} of {len(faults)} caught, {skipped} skipped")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
