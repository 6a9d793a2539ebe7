// A finding's JSON form. docs/findings.md describes the fields.
#include <charconv>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "findings/finding.h"

namespace spvguard {
namespace {

using Json = nlohmann::ordered_json;

// The enumerator up to `last` that has the given name.
template <typename Enum>
Enum named(const std::string& text, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name(static_cast<Enum>(value)) == text) return static_cast<Enum>(value);
  }
  throw std::invalid_argument(text);
}

uint64_t hash_from(const std::string& text) {
  uint64_t hash = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), hash, 16);
  if (error != std::errc{} || end != text.data() + text.size()) throw std::invalid_argument(text);
  return hash;
}

EntryPointName entry_point_from(const Json& json) {
  return {json.value("entry_point", ""), named(json.at("stage"), Stage::Other)};
}

Site site_from(const Json& json) {
  Site site{.operation = named(json.at("operation"), Operation::Loop),
            .memory = named(json.at("memory"), MemoryClass::Local),
            .axis = named(json.value("axis", "index"), Axis::Iteration),
            .signed_index = !json.at("index").is_number_unsigned(),
            .offset = json.at("offset"),
            .ordinal = json.at("check"),
            .entry_points = {entry_point_from(json)},
            .variable = json.value("variable", ""),
            .member = json.value("member", ""),
            .file = json.value("file", ""),
            .line = json.value("line", 0U)};
  if (const auto others = json.find("also_in"); others != json.end()) {
    for (const Json& other : *others) site.entry_points.push_back(entry_point_from(other));
  }
  site.proven = json.value("proven", false);
  if (json.contains("set")) site.set = json.at("set").get<uint32_t>();
  if (json.contains("binding")) site.binding = json.at("binding").get<uint32_t>();
  return site;
}

}  // namespace

std::string to_json_line(const Finding& finding) {
  const Site& site = finding.site;
  Json json;
  const auto add_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) json[key] = text;
  };
  json["version"] = kReportVersion;
  json["shader"] = hash_text(finding.shader);
  add_text("name", finding.shader_name);
  json["stage"] = name(finding.stage());
  if (!site.entry_points.empty()) add_text("entry_point", site.entry_points.front().name);
  for (size_t other = 1; other < site.entry_points.size(); ++other) {
    const EntryPointName& entry = site.entry_points[other];
    json["also_in"].push_back({{"stage", name(entry.stage)}, {"entry_point", entry.name}});
  }
  json["operation"] = name(site.operation);
  json["memory"] = name(site.memory);
  add_text("variable", site.variable);
  add_text("member", site.member);
  if (site.set) json["set"] = *site.set;
  if (site.binding) json["binding"] = *site.binding;
  add_text("file", site.file);
  if (site.line != 0) json["line"] = site.line;
  json["offset"] = site.offset;
  json["check"] = site.ordinal;
  if (site.proven) json["proven"] = true;
  json["axis"] = name(site.axis);
  json["index"] = finding.negative_index() ? Json(static_cast<int64_t>(finding.index)) : Json(finding.index);
  json["length"] = finding.length;
  json["hits"] = finding.hits;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::optional<Finding> from_json_line(std::string_view line) {
  const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return std::nullopt;
  try {
    if (json.value("version", kReportVersion) > kReportVersion) return std::nullopt;
    return Finding{hash_from(json.at("shader")),
                   json.value("name", ""),
                   site_from(json),
                   json.at("index"),
                   json.at("length"),
                   json.at("hits")};
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace spvguard
