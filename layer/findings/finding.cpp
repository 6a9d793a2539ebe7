// Makes a finding from a slot, and describes it to the user.
#include "layer/findings/finding.h"

#include <algorithm>

#include "layer/findings/sanitizer.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

std::string_view limit_name(Axis axis) {
  switch (axis) {
    case Axis::X: return "width";
    case Axis::Y: return "height";
    case Axis::Z: return "depth";
    case Axis::Layer: return "layer count";
    case Axis::Level: return "level count";
    case Axis::Sample: return "sample count";
    default: return "length";
  }
}

std::string what_failed(const Finding& finding) {
  if (is_of_sanitizer(finding.site.kind)) return printable(describe_fault(finding));
  const std::string index = finding.index_text(), length = std::to_string(finding.length);
  const std::string access = describe_access(finding), axis(name(finding.site.axis));
  const std::string descriptor = finding.length == 1 && finding.index == 0 ? "its descriptor" : "descriptor " + index;
  if (finding.site.operation == Operation::Loop) return "loop stopped at its limit of " + length + " iterations";
  switch (finding.site.kind) {
    case FindingKind::VertexCount:
    case FindingKind::PrimitiveCount: return access + " of " + index + " is above the declared maximum of " + length;
    case FindingKind::VertexIndex: return access + " " + index + " is not below the vertex count of " + length;
    case FindingKind::MeshGrid:
      return access + " has " + index + " workgroups in " + (finding.site.axis == Axis::Index ? "all" : axis) +
             ", and the device allows " + length;
    case FindingKind::AddressRange:
      return "out-of-bounds " + access + ": byte offset " + index + " in a buffer of " + length + " bytes" +
             (finding.index < finding.length ? ", with too few left for the whole value" : "");
    case FindingKind::NullAddress: return access + " through a null address";
    case FindingKind::DestroyedBuffer:
      return access + " in a destroyed buffer: byte offset " + index + " of " + length + " bytes";
    case FindingKind::UnknownAddress:
      return access + " through the pointer 0x" + hash_text(finding.index) + ", which is in no buffer";
    case FindingKind::MisalignedAddress:
      return access + " at 0x" + hash_text(finding.index) + ", which is not aligned to " + length + " bytes";
    case FindingKind::UnwrittenDescriptor: return access + ": " + descriptor + " was never written";
    case FindingKind::DestroyedResource:
      return access + ": " + descriptor + " refers to something that has been destroyed";
    case FindingKind::UnboundSet: return access + ": no set with the pipeline's layout is bound there";
    case FindingKind::BoundRange:
      return "out-of-bounds " + access + ": byte offset " + index + " in a bound range of " + length + " bytes" +
             (finding.index < finding.length ? ", with too few left for the whole value" : "");
    case FindingKind::NullDescriptor: return access + " through a null descriptor";
    default:
      return "out-of-bounds " + access + ": " + axis + " " + index + ", " + std::string(limit_name(finding.site.axis)) +
             " " + length;
  }
}

std::string position(const std::string& file, uint32_t line, uint32_t offset = 0) {
  if (line == 0) return "word " + std::to_string(offset);
  return (file.empty() ? "line " : file + ":") + std::to_string(line);
}

std::string where(const Finding& finding) {
  const Site& site = finding.site;
  if (finding.shader == 0 && site.kind == FindingKind::Hang) return "its shader is not known";
  std::string text = "shader " + hash_text(finding.shader);
  if (!finding.shader_name.empty()) text += " (" + finding.shader_name + ")";
  for (const EntryPointName& entry : site.entry_points) {
    text += (&entry == &site.entry_points.front() ? ", " : " or ") + std::string(name(entry.stage)) + " " + entry.name;
  }
  if (site.operation == Operation::Command) return text;
  return text + ", at " + position(site.file, site.line, site.offset);
}

std::string in_quotes(const std::string& name) { return '"' + name + '"'; }

std::string describe_invocation(const FindingContext& context) {
  std::vector<std::string> parts;
  parts.reserve(context.invocation.size());
  for (const uint32_t part : context.invocation) parts.push_back(std::to_string(part));
  const std::string all = "(" + join(parts, ", ") + ")";
  if (parts.size() != invocation_parts(context.stage)) return "invocation " + all;
  switch (context.stage) {
    case Stage::Vertex: return "vertex " + parts[0] + " of instance " + parts[1];
    case Stage::TessellationControl: return "invocation " + parts[1] + " of patch " + parts[0];
    case Stage::TessellationEvaluation: return "patch " + parts[0];
    case Stage::Geometry: return "invocation " + parts[1] + " of primitive " + parts[0];
    case Stage::Fragment: return "pixel " + all;
    case Stage::Compute:
    case Stage::Task:
    case Stage::Mesh: return "global invocation " + all;
    default: return "launch id " + all;
  }
}

}  // namespace

// A member with no name has its number in the path, which would tell a reader nothing.
std::string describe_variable(const Site& site) {
  const std::string of_variable = site.variable.empty() ? "" : " of " + site.variable;
  if (site.byte_offset) return "the member at byte " + std::to_string(*site.byte_offset) + of_variable;
  if (!site.member.empty() && site.member.front() >= '0' && site.member.front() <= '9')
    return "member " + site.member + of_variable;
  const bool needs_dot = !site.variable.empty() && !site.member.empty() && site.member.front() != '[';
  return site.variable + (needs_dot ? "." : "") + site.member;
}

std::string describe_binding(const Site& site) {
  if (!site.set || !site.binding) return "";
  return " (set " + std::to_string(*site.set) + ", binding " + std::to_string(*site.binding) + ")";
}

uint32_t depth_of(std::string_view member) {
  uint32_t depth = 0;
  for (size_t at = member.find("[]"); at != std::string_view::npos; at = member.find("[]", at + 2)) ++depth;
  return depth;
}

size_t invocation_parts(Stage stage) {
  switch (stage) {
    case Stage::Other: return 0;
    case Stage::TessellationEvaluation: return 1;
    case Stage::Vertex:
    case Stage::TessellationControl:
    case Stage::Geometry:
    case Stage::Fragment: return 2;
    default: return 3;
  }
}

std::string Finding::index_text() const {
  return negative_index() ? std::to_string(static_cast<int64_t>(index)) : std::to_string(index);
}

std::optional<Finding> make_finding(const Identity& shader, const Site& site, const FindingSlot& slot,
                                    uint32_t hits_reported) {
  const uint32_t new_hits = slot.hits - hits_reported;  // Correct even if the counter has wrapped.
  if (new_hits == 0 || !slot.recorded) return std::nullopt;
  const uint64_t index = uint64_t{slot.index_high} << 32 | slot.index_low;
  const uint64_t length = uint64_t{slot.recorded >> 1} << 32 | slot.length;
  return Finding{shader.hash, shader.name, site, index, length, new_hits};
}

std::string describe_access(const Finding& finding) {
  const Site& site = finding.site;
  if (is_of_sanitizer(site.kind)) return printable(name_fault(site));
  if (site.operation == Operation::Loop) return "loop";
  switch (site.kind) {
    case FindingKind::VertexCount: return "a mesh's vertex count";
    case FindingKind::PrimitiveCount: return "a mesh's primitive count";
    case FindingKind::VertexIndex: return "a primitive's vertex index";
    case FindingKind::MeshGrid: return "a task shader's grid";
    default: break;
  }
  std::string text = std::string(name(site.memory)) + " " + std::string(name(site.operation));
  if (const std::string thing = describe_variable(site); !thing.empty()) {
    text += site.operation == Operation::Read ? " of " : site.operation == Operation::Write ? " to " : " on ";
    text += printable(thing);
  }
  return text + describe_binding(site);
}

std::string describe(const Finding& finding) {
  return what_failed(finding) + "; " + std::to_string(finding.hits) + (finding.hits == 1 ? " hit; " : " hits; ") +
         printable(where(finding)) +
         (finding.site.proven ? "; spvguard had proven this access in bounds, so this is also a fault in spvguard"
                              : "");
}

std::vector<std::string> describe_context(const Finding& finding) {
  const FindingContext& context = finding.context;
  std::vector<std::string> lines;
  const auto add = [&](std::string title, const std::string& text) {
    constexpr size_t kTitleWidth = 13;
    title.resize(std::max(title.size(), kTitleWidth), ' ');
    if (!text.empty()) lines.push_back(title + printable(text));
  };
  add("source:", finding.site.source);
  for (const Call& call : context.callers) {
    const std::string at = call.line != 0 ? position(call.file, call.line) : "";
    add("called from:", call.caller + (call.caller.empty() || at.empty() ? "" : ", at ") + at);
  }
  const FindingDetails& details = finding.details;
  if (const std::optional<OtherPlace>& other = details.other) {
    add(finding.site.kind == FindingKind::Race ? "other:" : "used at:",
        position(other->file, other->line, other->offset) + (other->source.empty() ? "" : ": " + other->source));
  }
  if (!context.command.empty()) {
    add("command:", context.command + " #" + std::to_string(context.command_index) +
                        (context.last_command_index > context.command_index
                             ? " or a later one up to #" + std::to_string(context.last_command_index)
                             : "") +
                        (context.command_buffer.empty() ? "" : " in " + in_quotes(context.command_buffer)));
  }
  add("labels:", join(context.labels, " > "));
  add("pipeline:", context.pipeline);
  for (const BoundShader& shader : details.shaders) {
    add(std::string(name(shader.stage)) + ": ",
        hash_text(shader.hash) + (shader.name.empty() ? "" : " (" + shader.name + ")"));
  }
  add("driver says:", details.device_fault);
  const bool has_said_it = finding.site.memory == MemoryClass::Descriptor;
  const std::string element =
      context.element && !has_said_it ? "element " + std::to_string(*context.element) + " of its binding" : "";
  add("resource:", context.resource + (context.resource.empty() || element.empty() ? "" : ", ") + element);
  if (!context.invocation.empty()) add("first hit:", describe_invocation(context));
  if (!details.fix.empty()) add("cure:", "fixes=" + details.fix);
  if (details.is_cured_by_promotion) add("cure:", "atomics=on, the default, makes both accesses atomic");
  return lines;
}

}  // namespace spvguard
