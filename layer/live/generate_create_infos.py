#!/usr/bin/env python3
"""Print create_infos.inc from the Vulkan registry: generate_create_infos.py VK_XML > create_infos.inc"""
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from generate_struct_sizes import Registry, for_vulkan  # noqa: E402

ROOTS = ["VkGraphicsPipelineCreateInfo", "VkComputePipelineCreateInfo", "VkShaderCreateInfoEXT"]
BYTES = {"void", "char", "uint8_t"}


class Writer:
    """Declares each struct with the same layout as Vulkan's, and a function that follows its pointers."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.lines: list[str] = []
        self.has_pointers: dict[str, bool] = {}

    def type_of(self, name: str) -> str:
        if name in BYTES:
            return "char"
        if name == "uint16_t":
            return name
        element = self.registry.types.get(name)
        if element is not None and (alias := element.get("alias")):
            return self.type_of(alias)
        if element is None or element.get("category") not in ("struct", "union"):
            return self.registry.storage(name)[0]
        if name not in self.has_pointers:
            self.declare(name, element)
        return name.removeprefix("Vk")

    def step(self, member: ElementTree.Element, path: str) -> str:
        """The statement that copies what a member points to, or an empty string."""
        kind = member.findtext("type", "")
        if member.findtext("name") == "pNext":
            return "copy.chain(pNext);"
        if member.findtext("name") == "pCode":
            return ""
        if "*" in (member.findall("type")[0].tail or ""):
            length = member.get("altlen") or member.get("len") or "1"
            if length == "null-terminated":
                return f"copy.text({path});"
            if "," in length or (kind == "void" and length == "1"):
                raise ValueError(f"{path} points to something of unknown size")
            return f"copy.array({path}, {length});"
        if selector := member.get("selector"):
            return " ".join(f"if ({selector} == {self.registry.values[value]}) {step}"
                            for choice in self.registry.types[kind].findall("member")
                            for value in choice.get("selection", "").split(",")
                            if (step := self.step(choice, f"{path}.{choice.findtext('name')}")))
        return f"{path}.follow(copy);" if self.has_pointers.get(kind) else ""

    def declare(self, name: str, element: ElementTree.Element) -> None:
        fields, steps = [], []
        for member in filter(for_vulkan, element.findall("member")):
            stars = "*" * (member.findall("type")[0].tail or "").count("*")
            lengths = member.findall("name")[0].tail or ""
            if not re.fullmatch(r"(\[\d+\])*", lengths.strip()):
                raise ValueError(f"{name} has a bit field or an array with a named length")
            field = member.findtext("name", "")
            fields.append(f"{self.type_of(member.findtext('type', ''))}{stars} {field}{lengths.strip()};")
            if element.get("category") == "struct" and (step := self.step(member, field)):
                steps.append(step)
            if value := member.get("values"):
                fields.insert(0, f"static constexpr uint32_t kType = {self.registry.values[value]};")
        if steps:
            fields.append(f"void follow(Copier& copy) {{ {' '.join(steps)} }}")
        self.has_pointers[name] = bool(steps)
        self.lines.append(f"{element.get('category')} {name.removeprefix('Vk')} {{ {' '.join(fields)} }};")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    registry = Registry(sys.argv[1])
    writer = Writer(registry)
    for root in ROOTS:
        writer.type_of(root)
    chained: list[str] = []
    left_out: list[str] = []
    while found := [name for name, struct in registry.types.items()
                    if name in registry.portable and name not in chained + left_out
                    and writer.has_pointers.keys() & set(struct.get("structextends", "").split(","))]:
        for name in found:
            try:
                writer.type_of(name)
                chained.append(name)
            except ValueError:
                left_out.append(name)
    print(f"// Made by generate_create_infos.py from vk.xml with header version {registry.version}. Do not edit.")
    print(f"// It cannot describe: {', '.join(left_out) or 'nothing'}.")
    print(*writer.lines, sep="\n")
    print("using Chained = Types<", ",\n".join(f"    {name.removeprefix('Vk')}" for name in chained), ">;", sep="\n")


if __name__ == "__main__":
    main()
