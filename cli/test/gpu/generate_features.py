#!/usr/bin/env python3
"""Usage: generate_features.py vk.xml spirv.core.grammar.json > feature_table.inc"""
import json
import re
import sys
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def minor_version(name: str) -> int:
    """The N of VK_VERSION_1_N, or 99 for anything else."""
    match = re.search(r"VERSION_1_(\d+)$", name)
    return int(match[1]) if match else 99


def structure_types(registry: Element) -> dict[str, int]:
    values = {}
    for parent in [*registry.findall("enums"), *registry.findall("feature"), *registry.findall("extensions/*")]:
        for enum in parent.iter("enum"):
            name = enum.attrib["name"]
            if name.startswith("VK_STRUCTURE_TYPE_") and "value" in enum.attrib:
                values[name] = int(enum.attrib["value"])
            elif name.startswith("VK_STRUCTURE_TYPE_") and "offset" in enum.attrib:
                number = int(enum.get("extnumber") or parent.attrib["number"])
                values[name] = 1000000000 + (number - 1) * 1000 + int(enum.attrib["offset"])
    return values


def members(struct: Element) -> str:
    return " ".join(m.findtext("name", "") for m in struct.findall("member") if m.findtext("type") == "VkBool32")


def print_needs(registry: Element, grammar_path: str) -> None:
    """What allows each of SPIR-V's capabilities and extensions, where that is something to turn on."""
    with open(grammar_path, encoding="utf-8") as file:
        kinds = {kind["kind"]: kind for kind in json.load(file)["operand_kinds"]}
    numbers = {name: each["value"] for each in kinds["Capability"]["enumerants"]
               for name in [each["enumerant"], *each.get("aliases", [])]}
    print("constexpr std::pair<uint32_t, std::string_view> kCapabilities[] = {")
    for capability in registry.findall("spirvcapabilities/spirvcapability"):
        ways = [[e.attrib[key] for e in capability if key in e.attrib] for key in ("feature", "extension")]
        is_optional = any("version" in e.attrib or "property" in e.attrib for e in capability)
        if (names := ways[0] or ways[1]) and capability.attrib["name"] in numbers:
            needs = "?" * is_optional + "+".join(dict.fromkeys(names))
            print(f'    {{{numbers[capability.attrib["name"]]}, "{needs}"}},')
    print("};")
    print("constexpr std::pair<std::string_view, std::string_view> kSpirvExtensions[] = {")
    for extension in registry.findall("spirvextensions/spirvextension"):
        if names := [e.attrib["extension"] for e in extension if "extension" in e.attrib]:
            print(f'    {{"{extension.attrib["name"]}", "{"|".join(names)}"}},')
    print("};")


def main() -> None:
    registry = ElementTree.parse(sys.argv[1]).getroot()
    types = {t.attrib["name"]: t for t in registry.findall("types/type[@category='struct']")}
    values = structure_types(registry)
    extensions = {
        e.attrib["name"]: e for e in registry.findall("extensions/extension[@type='device']")
        if for_vulkan(e, "supported") and not e.get("provisional") and not e.get("platform")
    }

    def print_struct(struct: Element, minor: int, extension: str) -> None:
        value = values[struct.findall("member")[0].attrib["values"]]
        print(f'    {{{value}, {minor}, "{extension}", "{members(struct)}"}},')

    print("// Written by generate_features.py. Do not edit.")
    print("constexpr FeatureStruct kFeatureStructs[] = {")
    print(f'    {{0, 0, "", "{members(types["VkPhysicalDeviceFeatures"])}"}},')
    for minor in range(1, 5):
        print_struct(types[f"VkPhysicalDeviceVulkan1{minor}Features"], max(minor, 2), "")
    for prefix in ("VK_KHR_", "VK_EXT_", "VK_NV_raw_access_chains"):
        for name, extension in extensions.items():
            for required in extension.iter("type") if name.startswith(prefix) else []:
                struct = types.get(required.attrib["name"])
                while struct is not None and "alias" in struct.attrib:
                    struct = types[struct.attrib["alias"]]
                if struct is not None and "VkPhysicalDeviceFeatures2" in struct.get("structextends", ""):
                    print_struct(struct, 99, name)
    print("};")

    print("constexpr Extension kExtensions[] = {")
    for name, extension in extensions.items():
        needs = " ".join(dict.fromkeys(n for n in re.findall(r"\w+", extension.get("depends", "")) if n in extensions))
        minor = minor_version(extension.get("promotedto", ""))
        if needs or minor != 99:
            print(f'    {{"{name}", {minor}, "{needs}"}},')
    print("};")
    print_needs(registry, sys.argv[2])


if __name__ == "__main__":
    main()
