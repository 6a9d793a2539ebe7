#!/usr/bin/env python3
"""Compare `spvguard reflect` with `spirv-cross --reflect` on a folder of modules.

spirv-cross lists what a module declares, and spvguard what an entry point uses. So each thing that spvguard lists must
be there with the same values. In a module with one entry point, the used bindings must also be just those that
spirv-cross's own analysis of active variables keeps.
"""
import argparse
import json
import math
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TYPES = {
    "textures": "combined_image_sampler",
    "separate_images": "sampled_image",
    "separate_samplers": "sampler",
    "images": "storage_image",
    "ssbos": "storage_buffer",
    "ubos": "uniform_buffer",
    "subpass_inputs": "input_attachment",
    "acceleration_structures": "acceleration_structure",
}
STAGES = {
    "vert": "vertex",
    "tesc": "tessellation_control",
    "tese": "tessellation_evaluation",
    "geom": "geometry",
    "frag": "fragment",
    "comp": "compute",
}
SCALARS = {"bool": "bool", "int": "int32", "uint": "uint32", "float": "float32", "double": "float64"}
IMAGE = re.compile(r"[iu]?(?:64)?(?:sampler|texture|image)(1D|2DRect|2D|3D|Cube|Buffer)(MS)?(Array)?")


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def their_binding(kind: str, resource: Json) -> Json:
    """One of their resources in our terms."""
    binding: Json = {"set": resource.get("set", 0), "binding": resource.get("binding"), "type": TYPES[kind]}
    if all(resource.get("array_size_is_literal", [])):
        binding["count"] = math.prod(resource.get("array", []))
    if "block_size" in resource:
        binding["min_size"] = resource["block_size"]
    if "format" in resource:
        binding["format"] = resource["format"]
    if image := IMAGE.match(resource["type"]):
        dimension = image[1].lower().replace("2drect", "rect")
        binding |= {"dimension": dimension, "multisampled": bool(image[2]), "arrayed": bool(image[3])}
        if dimension == "buffer":
            binding["type"] = "storage_texel_buffer" if kind == "images" else "uniform_texel_buffer"
    return binding


def forbidden_access(resource: Json) -> list[str]:
    return ["write"] * resource.get("readonly", False) + ["read"] * resource.get("writeonly", False)


def binding_differences(entry: Json, theirs: Json) -> Iterator[str]:
    declared = [(their_binding(kind, each), forbidden_access(each)) for kind in TYPES for each in theirs.get(kind, [])]
    for ours in entry["bindings"]:
        here = [each for each in declared if (each[0]["set"], each[0]["binding"]) == (ours["set"], ours["binding"])]
        if not any(
            binding.items() <= ours.items() and not any(word in ours["access"] for word in forbidden)
            for binding, forbidden in here
        ):
            yield f"binding {ours} is not among {here}"


def entry_point_differences(entry: Json, theirs: Json) -> Iterator[str]:
    named = [each for each in theirs["entryPoints"] if each["name"] == entry["name"]]
    same = [each for each in named if STAGES.get(each["mode"], entry["stage"]) == entry["stage"]]
    if not same:
        yield f"no {entry['stage']} entry point {entry['name']}"
    elif "workgroup_size" in same[0]:
        by_id = same[0]["workgroup_size_is_spec_constant_id"]
        ours = [entry["workgroup_size_ids" if by_id[axis] else "workgroup_size"][axis] for axis in range(3)]
        if ours != same[0]["workgroup_size"]:
            yield f"workgroup size {ours} against {same[0]['workgroup_size']}"
    starts = [
        min(member["offset"] for member in theirs["types"][block["type"]]["members"]) // 4 * 4
        for block in theirs.get("push_constants", [])
    ]
    for block in entry["push_constants"]:
        if block["offset"] not in starts:
            yield f"push constants at {block['offset']} against {starts}"


def constant_differences(ours: Json, theirs: Json) -> Iterator[str]:
    declared = theirs.get("specialization_constants", [])
    if sorted(each["id"] for each in declared) != [each["id"] for each in ours["specialization_constants"]]:
        yield "the specialization constants' ids differ"
    for constant in ours["specialization_constants"]:
        if not any(
            each["id"] == constant["id"]
            and SCALARS.get(each["type"], each["type"].removesuffix("_t")) == constant["type"]
            and ("default_value" not in each or math.isclose(each["default_value"], constant["default"], rel_tol=1e-6))
            for each in declared
        ):
            yield f"specialization constant {constant} differs"


def use_differences(entry: Json, dump: str) -> Iterator[str]:
    """Judges by --dump-resources, as --reflect does not heed --remove-unused-variables."""
    active = {(int(found[1]), int(found[2])) for found in re.finditer(r"\(Set : (\d+)\) \(Binding : (\d+)\)", dump)}
    used = {(each["set"], each["binding"]) for each in entry["bindings"]}
    if used != active:
        yield f"only spvguard has {sorted(used - active)} in use, and only spirv-cross {sorted(active - used)}"


def compare(cli: Path, module: Path, totals: Counter[str]) -> list[str]:
    reference = run("spirv-cross", module, "--reflect")
    reflected = run(cli, "reflect", module, "--json")
    if reflected.returncode != 0:
        return [reflected.stderr.strip()]
    if reference.returncode != 0:
        totals["modules that spirv-cross cannot read"] += 1
        return []
    ours, theirs = json.loads(reflected.stdout), json.loads(reference.stdout)
    totals["modules compared"] += 1
    differences = list(constant_differences(ours, theirs))
    for entry in ours["entry_points"]:
        totals["bindings compared"] += len(entry["bindings"])
        differences += [*entry_point_differences(entry, theirs), *binding_differences(entry, theirs)]
    if len(ours["entry_points"]) == 1:
        dump = run("spirv-cross", module, "-V", "--remove-unused-variables", "--dump-resources").stderr
        if "Entry points:" in dump:
            totals["modules compared by use"] += 1
            differences += use_differences(ours["entry_points"][0], dump)
    return differences


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cli", type=Path, default=Path("build/bin/spvguard"))
    arguments = parser.parse_args()
    totals = Counter({"modules compared": 0, "differences": 0})
    for module in sorted(arguments.folder.rglob("*.spv")):
        for difference in compare(arguments.cli, module, totals):
            totals["differences"] += 1
            print(f"{module}: {difference}")
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    return 1 if totals["differences"] or not totals["modules compared"] else 0


if __name__ == "__main__":
    sys.exit(main())
