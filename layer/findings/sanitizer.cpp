// Looks up a slot's two places, and unpacks its values as <spvguard/places.h> describes.
#include "layer/findings/sanitizer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "layer/os/text.h"

namespace spvguard {
namespace {

std::string float_text(uint32_t bits, std::optional<int> digits = {}) {
  const auto value = std::bit_cast<float>(bits);
  if (std::isnan(value)) return "nan";
  char text[32];
  return {text, digits ? std::to_chars(text, std::end(text), value, std::chars_format::general, *digits).ptr
                       : std::to_chars(text, std::end(text), value).ptr};
}

void read_race(const SanitizerHit& hit, const Place& place, const Place& other, Finding& finding) {
  FindingDetails& details = finding.details;
  details.local_invocation = hit.values[0] >> 16;
  if (details.other) details.other->local_invocation = hit.values[0] & 0xFFFF;
  details.is_cured_by_promotion = place.is_promoted && other.is_promoted;
  const bool has_room_for_barrier =
      hit.place != hit.other_place && (place.divergent_region == 0 || place.divergent_region != other.divergent_region);
  if (!has_room_for_barrier || details.is_cured_by_promotion) details.fix.clear();
  // A length of 1 says that the index is known.
  finding.length = hit.values[1] != 0 ? 1 : 0;
  finding.index = hit.values[1] - finding.length;
}

std::vector<std::string> operands_of(const SanitizerHit& hit, const Place& place) {
  const uint32_t first = hit.values[0];
  switch (place.cause) {
    case Cause::Shift: return {std::to_string(static_cast<int16_t>(first))};
    case Cause::BitField: return {std::to_string(first >> 8), std::to_string(first & 0xFF)};
    case Cause::FloatToInt: return {float_text(first << 16, 2)};
    case Cause::DescriptorIndex: return {std::to_string(first), std::to_string(hit.values[1])};
    default: break;
  }
  std::vector<std::string> operands;
  for (size_t i = 0; i < place.operands && !std::isnan(std::bit_cast<float>(first)); ++i)
    operands.push_back(float_text(hit.values.at(i)));
  return operands;
}

// One fix is for zero times infinity, where mix's factor may be one minus its operand. The other leaves infinities
// alone.
bool cures_nan(const Place& place, const std::vector<std::string>& operands) {
  const auto has_one_of = [&](std::initializer_list<std::string_view> values) {
    return std::ranges::find_first_of(operands, values) != operands.end();
  };
  if (place.fix == "legacy_multiply")
    return operands.empty() || has_one_of({"0", "-0"}) || (place.subject == "mix" && operands.back() == "1");
  return !place.fix.empty() && !has_one_of({"inf", "-inf"});
}

// "workgroup variable tile", or "a workgroup variable".
std::string variable_of(const Site& site, const std::string& kind) {
  const std::string article = kind.starts_with('o') || kind.starts_with('i') ? "an " : "a ";
  return (site.variable.empty() ? article + kind : kind + " " + describe_variable(site)) + describe_binding(site);
}

std::string what_the_use_does(const OtherPlace& use) {
  if (use.subject == "branch") return "decides a branch";
  if (use.subject == "index" || use.subject == "address") return "is used as an " + use.subject;
  if (use.subject == "atomic") return "is used by an atomic";
  if (use.subject == "argument") return "is passed to a built-in function";
  return (use.subject == "buffer" ? "reaches a " : "reaches an ") + use.subject;
}

std::string name_nan(const Site& site) {
  switch (site.cause) {
    case Cause::Operation: return "NaN from " + site.subject;
    case Cause::Bits: return "NaN from an integer's bits";
    case Cause::Input:
      return "NaN that came in with " + variable_of(site, site.memory == MemoryClass::Image   ? "image"
                                                          : site.memory == MemoryClass::Local ? "input"
                                                                                              : "buffer");
    default: return "NaN of unknown origin";
  }
}

std::string with_operands(const Finding& finding) {
  const std::vector<std::string>& operands = finding.details.operands;
  if (operands.empty()) return "";
  switch (finding.site.cause) {
    case Cause::Shift: return ": by " + operands.front();
    case Cause::BitField: return ": offset " + operands.front() + ", count " + operands.back();
    case Cause::FloatToInt: return operands.front() == "nan" ? ": NaN" : ": about " + operands.front();
    case Cause::DescriptorIndex: return ": " + join(operands, " and ") + " in one subgroup";
    default: return "(" + join(operands, ", ") + ")";
  }
}

std::string describe_race(const Finding& finding) {
  const auto side = [](Operation operation, std::optional<uint32_t> invocation) {
    return (operation == Operation::Atomic ? "an " : "a ") + std::string(name(operation)) + " by invocation " +
           std::to_string(invocation.value_or(0));
  };
  const OtherPlace other = finding.details.other.value_or(OtherPlace{});
  return name_fault(finding.site) + (finding.length != 0 ? ", element " + finding.index_text() : "") + ": " +
         side(finding.site.operation, finding.details.local_invocation) + " and " +
         side(other.operation, other.local_invocation) + ", with no barrier between";
}

}  // namespace

std::optional<Finding> make_sanitizer_finding(const Identity& shader, const Site& site, const Places& places,
                                              const FindingSlot& slot, uint32_t hits_reported) {
  const SanitizerHit hit(slot);
  std::optional<Finding> finding = make_finding(shader, site, slot, hits_reported);
  // The application's own overruns can reach the slots.
  if (!finding || hit.place == 0 || std::max(hit.place, hit.other_place) >= places.all.size()) return std::nullopt;
  const Place &place = places.all[hit.place], &other = places.all[hit.other_place];
  const bool is_race = place.kind == FindingKind::Race;
  const bool was_noticed_at_other =
      is_race ? (hit.values[2] & SanitizerHit::kFoundAtOtherPlace) != 0 : hit.other_place != 0;
  // A compiler's own copies say less than the line that computed with the value.
  const uint32_t first_use = place.may_be_a_copy && hit.values[0] < places.all.size() ? hit.values[0] : 0;
  const Place& line = first_use != 0 ? places.all[first_use] : place;
  const uint32_t ordinal = ordinal_of(place.kind, place.cause);
  finding->site = {.operation = place.operation,
                   .memory = place.memory,
                   .offset = line.offset,
                   .ordinal = ordinal,
                   .entry_points = site.entry_points,
                   .variable = places.texts[place.variable],
                   .member = places.texts[place.member],
                   .set = place.set,
                   .binding = place.binding,
                   .file = places.texts[line.file],
                   .line = line.line,
                   .emitted_ordinal = ordinal,
                   .kind = place.kind,
                   .source = places.texts[line.source],
                   .function = was_noticed_at_other && other.function != line.function ? Call::kUnknown : line.function,
                   .cause = place.cause,
                   .subject = std::string(place.subject)};
  finding->index = place.cause == Cause::Barrier ? hit.values[0] : 0;
  finding->length = place.cause == Cause::Barrier ? hit.values[1] : 0;

  FindingDetails& details = finding->details;
  details.operands = operands_of(hit, place);
  details.fix = place.kind == FindingKind::Nan && !cures_nan(place, details.operands) ? other.fix : place.fix;
  if (hit.other_place != 0 && (is_race || hit.other_place != hit.place)) {
    details.other = {
        other.operation, std::string(other.subject), places.texts[other.file], places.texts[other.source], other.line,
        other.offset};
  }
  if (is_race) read_race(hit, place, other, *finding);
  return finding;
}

std::string name_fault(const Site& site) {
  if (site.kind == FindingKind::Race)
    return "race for " + variable_of(site, site.subject == "buffer" ? "buffer" : "workgroup variable");
  if (site.kind == FindingKind::Nan) return name_nan(site);
  switch (site.cause) {
    case Cause::UnwrittenMemory: return "uninitialized value from " + variable_of(site, site.subject + " variable");
    case Cause::UnwrittenOutput: return variable_of(site, "output") + " is left unwritten";
    case Cause::DivisionByZero: return "result of an integer division by zero";
    case Cause::DivisionOverflow: return "result of dividing the lowest integer by -1";
    case Cause::Shift: return "result of a shift that is out of range";
    case Cause::BitField: return "result of a bit field that is out of range";
    case Cause::FloatToInt: return "result of converting a float that no integer of its type holds";
    case Cause::DescriptorIndex:
      return "divergent index into " + variable_of(site, "descriptor array") + " is not marked non-uniform";
    case Cause::Barrier: return "divergent barrier";
    case Cause::Timeout: return "hang";
    case Cause::DeviceLost: return "lost device";
    default: return "uninitialized value";
  }
}

std::string describe_fault(const Finding& finding) {
  const Site& site = finding.site;
  if (site.kind == FindingKind::Race) return describe_race(finding);
  const std::string command = finding.context.command.empty() ? "a command" : finding.context.command;
  const std::string in_loop = site.operation == Operation::Loop ? ", and is in a loop" : "";
  switch (site.cause) {
    case Cause::Barrier:
      return name_fault(site) +
             (finding.index < finding.length
                  ? ": " + finding.index_text() + " of " + std::to_string(finding.length) + " invocations reached it"
                  : ": other invocations were at another barrier");
    case Cause::Timeout: return "hang: " + command + " has run for " + finding.index_text() + " ms" + in_loop;
    case Cause::DeviceLost:
      return finding.context.command.empty()
                 ? "the device was lost, and no draw or dispatch is known to have been running"
                 : "the device was lost while " + command + " ran";
    default: break;
  }
  const std::string fault = name_fault(site) + with_operands(finding);
  if (finding.details.other) return fault + "; it " + what_the_use_does(*finding.details.other);
  // Then the value was used at the finding's own place.
  const bool has_use = site.cause == Cause::UndefinedValue || (site.cause == Cause::Unknown && !site.subject.empty());
  return has_use ? fault + "; it " + what_the_use_does({.subject = site.subject}) : fault;
}

}  // namespace spvguard
