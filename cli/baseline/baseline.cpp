// Reads a baseline, and matches findings against its entries.
#include "cli/baseline/baseline.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "cli/baseline/entries.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Names = std::vector<std::string_view>;

const Names kSiteFields{"shader", "offset", "check", "operation"};
const Names kTextFields{"shader",   "name",   "stage",       "entry_point", "operation", "memory",
                        "variable", "member", "file",        "axis",        "kind",      "cause",
                        "subject",  "fix",    "shader_name", "file_name",   "statement"};
const Names kNumberFields{"set", "binding", "byte_offset", "line", "offset", "check"};

// Never compared: these differ from run to run or describe only the first hit, and `comment` is for the user's own
// notes.
const Names kIgnoredFields{"version",
                           "also_in",
                           "emitted_as",
                           "proven",
                           "index",
                           "length",
                           "hits",
                           "comment",
                           "places",
                           "source",
                           "called_from",
                           "command",
                           "command_index",
                           "last_command_index",
                           "command_buffer",
                           "labels",
                           "pipeline",
                           "resource",
                           "element",
                           "invocation",
                           "invocation_stage",
                           "operands",
                           "local_invocation",
                           "other",
                           "shaders",
                           "device_fault",
                           "cured_by_promotion",
                           "executable"};

bool has(const Names& names, std::string_view key) { return std::ranges::count(names, key) > 0; }

Json checked_value(const std::string& key, const Json& value) {
  if (has(kNumberFields, key)) {
    if (!value.is_number()) throw Error("\"" + key + "\" must be a number");
    return value;
  }
  if (!has(kTextFields, key)) {
    Names known = kTextFields;
    for (const Names& more : {kNumberFields, kIgnoredFields}) known.insert(known.end(), more.begin(), more.end());
    throw Error(unknown_name("field", key, known));
  }
  if (!value.is_string()) throw Error("\"" + key + "\" must be a string");
  if (key == "kind" && std::ranges::count(kFindingKindNames, value.get<std::string>()) == 0)
    throw Error(unknown_name("kind", value.get<std::string>(), kFindingKindNames));
  if (key != "shader") return value;
  const std::string digits = lower_case(value.get<std::string>());
  const std::optional<uint64_t> hash = parse_number(digits.starts_with("0x") ? digits : "0x" + digits);
  if (!hash) throw Error("\"shader\" must be a hash of 16 hexadecimal digits");
  return hash_text(*hash);
}

std::string without_spaces(const std::string& text) { return join(split(text, " \t"), ""); }

bool names_a_site(const Json& entry) {
  return std::ranges::all_of(kSiteFields, [&](auto key) { return entry.contains(std::string(key)); });
}

// An access such as a[i][j] has one check for each index, and `check` says which. Older releases numbered only the
// checks that they emitted, leaving out those proven unnecessary. Their entries have no `emitted_as`, and their number
// cannot be compared directly. So this compares the entry's description of the index, if the user has kept it.
bool matches_older_check_number(const Json& entry, const Json& finding, FindingKind kind) {
  const auto agrees = [&](const char* key) { return !entry.contains(key) || entry[key] == finding.value(key, Json()); };
  if (checks_an_index(kind) && names_a_site(entry) && entry.contains("axis") && entry.contains("memory")) {
    // An absent `member` means an empty path. Set and binding tell an image from its sampler, which share an access.
    const Json member = entry.value("member", Json(""));
    return agrees("axis") && agrees("memory") && member.is_string() &&
           depth_of(member.get<std::string>()) == depth_of(finding.value("member", "")) &&
           (finding["memory"] != "descriptor" || (agrees("set") && agrees("binding")));
  }
  // With no description, accept any number that the check could have had, since releases prove different checks.
  const auto [least, most] = std::minmax(finding["check"], finding["emitted_as"]);
  return least <= entry["check"] && entry["check"] <= most;
}

Json fields_to_match(const Json& entry) {
  if (!entry.is_object()) throw Error("an entry must be a JSON object, like a line of a report");
  const Json version = entry.value("version", Json(kReportVersion));
  if (!version.is_number()) throw Error("\"version\" must be a number");
  if (version > Json(kReportVersion)) throw Error("this entry is of a version that needs a newer spvguard");
  if (!entry.value("places", Json(1U)).is_number_unsigned()) throw Error("\"places\" must be a whole number");
  // If the entry names one check of one instruction, ignore its other fields. They only describe that check, and
  // another release may describe it differently.
  const bool exact = names_a_site(entry);
  Json fields = Json::object();
  for (const auto& [key, value] : entry.items()) {
    if (exact ? has(kSiteFields, key) : !has(kIgnoredFields, key)) fields[key] = checked_value(key, value);
  }
  if (fields.empty()) throw Error("this entry names nothing, so it would accept every finding");
  return fields;
}

}  // namespace

// Values may span lines, and may be arrays of entries, since that is what jq makes of a report.
Baseline::Baseline(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  for (std::istringstream stream(text); !(stream >> std::ws).eof();) {
    const std::streamoff start = stream.tellg();
    const auto error_here = [&](const std::string& message) {
      const auto line = std::count(text.begin(), text.begin() + start, '\n') + 1;
      return Error(path.string() + ":" + std::to_string(line) + ": " + message);
    };
    try {
      Json value;
      stream >> value;
      if (!value.is_array()) value = Json::array({std::move(value)});
      for (const Json& entry : value) entries_.push_back({fields_to_match(entry), entry});
    } catch (const Json::exception&) {
      throw error_here("this is not valid JSON; a baseline is a report, with one object for each finding");
    } catch (const Error& error) {
      throw error_here(error.what());
    }
  }
}

bool Baseline::Entry::matches(const Finding& finding, const Json& actual) const {
  const auto is_shared = [&](const auto& field) {
    if (field.key() == "check" && !original.contains("emitted_as"))
      return matches_older_check_number(original, actual, finding.site.kind);
    // A formatter may have changed the spaces.
    if (field.key() == "statement")
      return without_spaces(actual.value("statement", "")) == without_spaces(field.value());
    return actual.value(field.key(), Json()) == field.value();
  };
  const auto items = fields.items();
  return std::all_of(items.begin(), items.end(), is_shared);
}

bool Baseline::Entry::is_tied_to_code() const {
  return fields.contains("shader") || fields.contains("offset") || fields.contains("line");
}

bool Baseline::accepts(const Finding& finding) {
  const Json actual = fields_of(finding);
  const std::string place = place_of(finding);
  bool accepted = false;
  for (Entry& entry : entries_) {
    const bool has_room =
        entry.places.contains(place) || entry.places.size() < entry.original.value("places", SIZE_MAX);
    if (!has_room || !entry.matches(finding, actual)) continue;
    entry.places.insert(place);
    accepted = true;
  }
  return accepted;
}

size_t Baseline::unused() const {
  return std::ranges::count_if(entries_, [](const Entry& entry) { return entry.places.empty(); });
}

}  // namespace spvguard::cli
