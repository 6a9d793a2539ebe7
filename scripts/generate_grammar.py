#!/usr/bin/env python3
"""Write core/ir/grammar_table.inc and capability_table.inc from SPIRV-Headers' spirv.core.grammar.json.

The tables are committed, so that the core knows the same instructions whichever headers it is built with.
The letters of an operand pattern are explained in core/ir/grammar.h.
"""
import argparse
import json
from pathlib import Path
from typing import Any

OUTPUT = Path(__file__).resolve().parent.parent / "core" / "ir"

KINDS_BY_NAME = {
    "Capability": ["OpCapability"],
    "Extension": ["OpExtension"],
    "Import": ["OpExtInstImport"],
    "MemoryModel": ["OpMemoryModel", "OpSamplerImageAddressingModeNV"],
    "EntryPoint": ["OpEntryPoint"],
    "ExecutionMode": ["OpExecutionMode", "OpExecutionModeId"],
    "Source": ["OpString", "OpSource", "OpSourceContinued", "OpSourceExtension"],
    "Name": ["OpName", "OpMemberName"],
    "Processed": ["OpModuleProcessed"],
    "Terminator": [
        "OpBranch", "OpBranchConditional", "OpSwitch", "OpReturn", "OpReturnValue", "OpKill", "OpUnreachable",
        "OpTerminateInvocation", "OpIgnoreIntersectionKHR", "OpTerminateRayKHR", "OpEmitMeshTasksEXT", "OpAbortKHR",
    ],
}
KINDS_BY_CLASS = {"Annotation": "Annotation", "Image": "Image", "Atomic": "Atomic"}
LETTERS = {
    "IdResultType": "T", "IdResult": "R", "LiteralString": "s", "MemoryAccess": "m", "ImageOperands": "o",
    "TensorAddressingOperands": "o", "TensorOperands": "o", "LiteralSpecConstantOpInteger": "c",
    "PairLiteralIntegerIdRef": "w", "PairIdRefLiteralInteger": "p", "PairIdRefIdRef": "I",
}
TAKE_IDS = {"OpDecorateId", "OpExecutionModeId", "OpMemberDecorateIdEXT"}


def kind(instruction: dict[str, Any]) -> str:
    name = instruction["opname"]
    for found, names in KINDS_BY_NAME.items():
        if name in names:
            return found
    if name.startswith("OpType"):
        return "Type"
    if name.startswith(("OpConstant", "OpSpecConstant")):
        return "Constant"
    return KINDS_BY_CLASS.get(instruction["class"], "Other")


def letter(name: str, operand: dict[str, Any]) -> str:
    if operand["kind"] in LETTERS:
        return LETTERS[operand["kind"]]
    if operand["kind"].startswith("Id"):
        return "I" if operand.get("quantifier") == "*" else "i"
    return "o" if name in TAKE_IDS and operand["kind"] in ("Decoration", "ExecutionMode") else "l"


def row(instruction: dict[str, Any]) -> str:
    name, operands = instruction["opname"], instruction.get("operands", [])
    pattern = "".join(letter(name, operand) for operand in operands)
    required = sum("quantifier" not in operand for operand in operands)
    return f'{{{instruction["opcode"]}, Kind::{kind(instruction)}, {required}, "{pattern}"}},  // {name}\n'


def implications(grammar: dict[str, Any]) -> str:
    """One row for each capability and each other one that it implicitly declares, in the order of the first."""
    capabilities = next(kind["enumerants"] for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    values = {name: each["value"] for each in capabilities for name in [each["enumerant"], *each.get("aliases", [])]}
    return "".join(f'{{{each["value"]}, {values[implied]}}},  // {each["enumerant"]}, {implied}\n'
                   for each in sorted(capabilities, key=lambda each: int(each["value"]))
                   for implied in each.get("capabilities", []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar", type=Path, help="the newest spirv.core.grammar.json at hand")
    grammar = json.loads(parser.parse_args().grammar.read_text())
    # Vulkan has no use for the vendor instructions of OpenCL and FPGAs; they count as unknown.
    wanted = {i["opcode"]: i for i in grammar["instructions"] if not i["opname"].endswith(("INTEL", "ALTERA"))}
    version = f'{grammar["major_version"]}.{grammar["minor_version"]} revision {grammar["revision"]}'
    heading = f"// Written by scripts/generate_grammar.py from the grammar of SPIR-V {version}.\n"
    (OUTPUT / "grammar_table.inc").write_text(heading + "".join(row(wanted[opcode]) for opcode in sorted(wanted)))
    (OUTPUT / "capability_table.inc").write_text(heading + implications(grammar))


if __name__ == "__main__":
    main()
