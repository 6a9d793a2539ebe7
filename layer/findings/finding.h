// A finding is a check that failed on the GPU. This file has its data, and its forms as text and as JSON.
#pragma once

#include <spvguard/identity.h>
#include <spvguard/sites.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// How many array indices come before the checked one: 1 for `lights[].colors`.
uint32_t depth_of(std::string_view member);

// Identifies a check across processes and runs, for as long as the shader's SPIR-V stays the same. Older releases
// numbered an access's checks differently, so the axis and depth keep one of their lines from matching the wrong check.
struct SiteKey {
  uint64_t shader = 0;
  uint32_t offset = 0, ordinal = 0;
  Operation operation = Operation::Read;
  Axis axis = Axis::Index;
  uint32_t depth = 0;
  bool is_of_null_descriptor = false;
  auto operator<=>(const SiteKey&) const = default;
};

// Where a finding's first hit happened. What is not known is empty.
struct FindingContext {
  std::string command;  // Such as "vkCmdDispatch".
  // Among its command buffer's draws, dispatches and traces. If the two differ, it was one of those from the first to
  // the last.
  uint32_t command_index = 0, last_command_index = 0;
  std::string command_buffer, pipeline, resource;  // The application's names for them.
  std::vector<std::string> labels;                 // The outermost first.
  std::optional<uint32_t> element;                 // Of its binding's descriptors.
  Stage stage = Stage::Other;
  std::vector<uint32_t> invocation;
  std::vector<Call> callers;  // The innermost first.
};

// The second place in the shader that a finding of the sanitizer has: a race's other access, or where a bad value was
// used.
struct OtherPlace {
  Operation operation = Operation::Compute;
  std::string subject, file, source;
  uint32_t line = 0, offset = 0;
  std::optional<uint32_t> local_invocation;
};

// One of the shaders of a command that hangs.
struct BoundShader {
  uint64_t hash = 0;
  std::string name;
  Stage stage = Stage::Other;
};

// What only some kinds of finding have.
struct FindingDetails {
  std::vector<std::string> operands;  // As text, since JSON has no NaN or infinity.
  std::optional<uint32_t> local_invocation;
  std::optional<OtherPlace> other;
  std::vector<BoundShader> shaders;
  std::string device_fault;  // What the driver says about a lost device.

  bool is_cured_by_promotion = false;
  std::string fix;
  std::string executable;  // With a fix: the program that a profile for it should name.
};

// How many numbers tell an invocation of the stage.
size_t invocation_parts(Stage stage);

struct Finding {
  uint64_t shader = 0;  // Its hash.
  std::string shader_name;
  Site site;
  uint64_t index = 0;  // Of the first hit. Two's complement if the site's index is signed.
  uint64_t length = 0;
  uint64_t hits = 0;
  FindingContext context;
  FindingDetails details;

  SiteKey key() const {
    return {shader,
            site.offset,
            site.ordinal,
            site.operation,
            site.axis,
            depth_of(site.member),
            site.kind == FindingKind::NullDescriptor};
  }
  Stage stage() const { return site.entry_points.empty() ? Stage::Other : site.entry_points.front().stage; }
  bool negative_index() const { return site.signed_index && static_cast<int64_t>(index) < 0; }
  std::string index_text() const;
};

// Makes a finding of the hits that a slot has gained since its count was `hits_reported`. Returns nothing if there are
// none, or if the GPU has not yet written the first hit's index.
std::optional<Finding> make_finding(const Identity& shader, const Site& site, const FindingSlot& slot,
                                    uint32_t hits_reported = 0);

// "lights.colors", and " (set 0, binding 1)". Either may be empty.
std::string describe_variable(const Site& site);
std::string describe_binding(const Site& site);

// Which access it is: "storage write to lights.colors (set 0, binding 1)". Printable.
std::string describe_access(const Finding& finding);

// What failed, and where in the shader, on one line. Printable.
std::string describe(const Finding& finding);

// The lines to show under that: the source line, its callers, the command, and so on. Printable.
std::vector<std::string> describe_context(const Finding& finding);

// The version of the JSON form. Adding a field does not change it.
inline constexpr int kReportVersion = 1;

// One line of a report: ASCII, with no line end. Bytes of a name that are not UTF-8 become U+FFFD.
std::string to_json_line(const Finding& finding);
std::optional<Finding> from_json_line(std::string_view line);

}  // namespace spvguard
