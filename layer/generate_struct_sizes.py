#!/usr/bin/env python3
"""Print struct_sizes.inc from the Vulkan registry: generate_struct_sizes.py VK_XML > struct_sizes.inc"""
import math
import re
import sys
from xml.etree import ElementTree

# The structs whose pNext chains the layer edits.
EDITED = {"VkDeviceCreateInfo", "VkPipelineShaderStageCreateInfo", "VkGraphicsPipelineCreateInfo",
          "VkComputePipelineCreateInfo", "VkRayTracingPipelineCreateInfoKHR", "VkRayTracingPipelineCreateInfoNV",
          "VkSubmitInfo"}
SCALARS = {"uint32_t": "uint32_t", "int32_t": "uint32_t", "float": "uint32_t", "uint64_t": "uint64_t",
           "size_t": "size_t"}


def for_vulkan(element: ElementTree.Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


class Registry:
    def __init__(self, path: str) -> None:
        root = ElementTree.parse(path).getroot()
        self.types = {t.get("name") or t.findtext("name", ""): t for t in root.findall("types/type") if for_vulkan(t)}
        self.wide_enums = {e.get("name") for e in root.findall("enums") if e.get("bitwidth") == "64"}
        self.values = {e.get("name", ""): int(e.get("value", ""), 0)
                       for e in root.findall("enums[@type='enum']/enum[@value]")}
        self.version = (self.types["VK_HEADER_VERSION"].findall("name")[0].tail or "").strip()
        self.portable: set[str] = set()
        for part in root.findall("feature") + root.findall("extensions/extension"):
            for enum in part.findall("require/enum[@extends][@offset]"):
                extension = int(enum.get("extnumber") or part.get("number", ""))
                self.values[enum.get("name", "")] = 1000000000 + (extension - 1) * 1000 + int(enum.get("offset", ""))
            for enum in part.findall("require/enum[@extends][@value]"):
                self.values[enum.get("name", "")] = int(enum.get("value", ""), 0)
            if for_vulkan(part) and for_vulkan(part, "supported") and not part.get("platform"):
                for require in filter(for_vulkan, part.findall("require")):
                    self.portable.update(t.get("name", "") for t in require.findall("type"))

    def storage(self, name: str) -> list[str]:
        """The scalars that a value of the named type consists of."""
        if name in SCALARS:
            return [SCALARS[name]]
        if name.startswith("PFN_"):
            return ["void*"]
        element = self.types[name]
        category = element.get("category")
        if alias := element.get("alias"):
            return self.storage(alias)
        if category == "enum":
            return ["uint64_t" if name in self.wide_enums else "uint32_t"]
        if category in ("basetype", "bitmask"):
            return self.storage(element.findtext("type", ""))
        if category == "handle":
            return ["void*" if element.findtext("type") == "VK_DEFINE_HANDLE" else "uint64_t"]
        if category == "struct" and set(nested := self.members(element)) == {"uint32_t"}:
            return nested
        raise ValueError(f"the layout of {name} needs more than a list of scalars")

    def members(self, struct: ElementTree.Element) -> list[str]:
        scalars = []
        for member in filter(for_vulkan, struct.findall("member")):
            declaration = (member.findall("type")[0].tail or "") + (member.findall("name")[0].tail or "")
            if ":" in declaration or member.find("enum") is not None:
                raise ValueError(f"{struct.get('name')} has a bit field or an array with a named length")
            length = math.prod(map(int, re.findall(r"\[(\d+)\]", declaration)))
            scalars += length * (["void*"] if "*" in declaration else self.storage(member.findtext("type", "")))
        return scalars


def runs(scalars: list[str]) -> list[str]:
    grouped: list[list[str]] = []
    for scalar in scalars:
        if grouped and grouped[-1][0] == scalar:
            grouped[-1].append(scalar)
        else:
            grouped.append([scalar])
    return [run[0] if len(run) == 1 else f"{run[0]}[{len(run)}]" for run in grouped]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    registry = Registry(sys.argv[1])
    rows = []
    for name, struct in registry.types.items():
        if name in registry.portable and EDITED & set(struct.get("structextends", "").split(",")):
            value = registry.values[struct.findall("member")[0].get("values", "")]
            rows.append((value, name, ", ".join(runs(registry.members(struct)[2:]))))
    print(f"// Made by generate_struct_sizes.py from vk.xml with header version {registry.version}. Do not edit.")
    print("// Each row has a struct's sType, its name, and the storage of its members after pNext.")
    for value, name, members in sorted(rows):
        print(f"SPVGUARD_STRUCT({value}, {name}, {members})")


if __name__ == "__main__":
    main()
