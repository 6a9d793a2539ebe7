// Writes and reads a finding as one line of JSON. docs/reference/findings.md describes the fields.
//
// nlohmann/json allocates memory to destroy an array or object that is not empty, and ends the program if there is
// none. The layer must survive that, so the writer empties its object before destroying it, and the reader uses the
// library's SAX interface and keeps only scalars. That also makes deep nesting in a file harmless.
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

#include "layer/findings/finding.h"

namespace spvguard {
namespace {

using Json = nlohmann::ordered_json;

// An object's members. An array or object among them is stored as null.
struct Fields : std::map<std::string, Json> {
  template <typename Value>
  Value value(const std::string& key, const Value& otherwise) const {
    return contains(key) ? at(key).get<Value>() : otherwise;
  }
  std::string text(const std::string& key) const { return value(key, std::string{}); }
};

// Collects the members of a line, and the elements of its arrays. A scalar element becomes an object's member "". An
// object among the members becomes a list of one.
class LineReader final : public nlohmann::json_sax<Json> {
 public:
  Fields top;
  std::map<std::string, std::vector<Fields>> lists;

  bool null() override { return store(nullptr); }
  bool boolean(bool value) override { return store(value); }
  bool number_integer(number_integer_t value) override { return store(value); }
  bool number_unsigned(number_unsigned_t value) override { return store(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return store(value); }
  bool string(string_t& value) override { return store(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return enter(true); }
  bool start_array(size_t /*size*/) override { return enter(false); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& name) override {
    (depth_ == 1 ? top_key_ : inner_key_) = name;
    return true;
  }

 private:
  bool store(Json value) {
    if (depth_ == 1) {
      top[top_key_] = std::move(value);
    } else if (depth_ == 2 && !is_in_object_) {
      lists[top_key_].emplace_back()[""] = std::move(value);
    } else if (depth_ == (is_in_object_ ? 2 : 3)) {
      lists[top_key_].back()[inner_key_] = std::move(value);
    }
    return true;
  }

  bool enter(bool is_object) {
    store(nullptr);
    if (depth_ == 1) is_in_object_ = is_object;
    if (depth_ == 1 && is_object) lists[top_key_].emplace_back();
    ++depth_;
    return true;
  }

  bool leave() {
    --depth_;
    return true;
  }

  size_t depth_ = 0;
  bool is_in_object_ = false;  // Whether the member that is being read is an object.
  std::string top_key_, inner_key_;
};

// The object for one line. It can be destroyed without allocating memory.
class LineWriter {
 public:
  LineWriter() = default;
  LineWriter(const LineWriter&) = delete;
  LineWriter& operator=(const LineWriter&) = delete;
  ~LineWriter() {
    for (auto& member : *object_.get_ptr<Json::object_t*>()) {
      if (auto* list = member.second.get_ptr<Json::array_t*>()) {
        for (Json& element : *list) element.clear();
      }
      member.second.clear();
    }
    object_.clear();
  }

  void add(const char* key, Json scalar) { object_[key] = std::move(scalar); }
  void add_text(const char* key, const std::string& text) {
    if (!text.empty()) add(key, text);
  }

  // Adding a member can copy the others. So first `place` each list among the scalars, and `fill` them all last.
  void place(const char* key, const auto& items) {
    if (!items.empty()) add(key, nullptr);
  }
  void fill(const char* key, const auto& items, const auto& convert) {
    if (items.empty()) return;
    Json& list = object_[key] = Json::array();
    for (const auto& item : items) convert(list.emplace_back(), item);
  }

  Json& fill_object(const char* key) { return object_[key] = Json::object(); }

  std::string text() const { return object_.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace); }

 private:
  Json object_ = Json::object();
};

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

EntryPointName entry_point_from(const Fields& json) {
  return {json.text("entry_point"), named(json.at("stage"), Stage::Other)};
}

Site site_from(const Fields& json, std::span<const Fields> also_in) {
  Site site{.operation = named(json.at("operation"), Operation::Command),
            .memory = named(json.at("memory"), MemoryClass::Local),
            .axis = named(json.value<std::string>("axis", "index"), Axis::Iteration),
            .signed_index = !json.at("index").is_number_unsigned(),
            .offset = json.at("offset"),
            .ordinal = json.at("check"),
            .entry_points = {entry_point_from(json)},
            .variable = json.text("variable"),
            .member = json.text("member"),
            .file = json.text("file"),
            .line = json.value("line", 0U)};
  for (const Fields& other : also_in) site.entry_points.push_back(entry_point_from(other));
  site.emitted_ordinal = json.value("emitted_as", site.ordinal);
  // Older reports have no kind.
  const FindingKind implied = site.operation == Operation::Loop ? FindingKind::LoopLimit : FindingKind::Bounds;
  constexpr auto kLastKind = static_cast<FindingKind>(kFindingKindNames.size() - 1);
  site.kind = json.contains("kind") ? named(json.at("kind"), kLastKind) : implied;
  site.source = json.text("source");
  site.cause = named(json.text("cause"), static_cast<Cause>(kCauseNames.size() - 1));
  site.subject = json.text("subject");
  if (json.contains("byte_offset")) site.byte_offset = json.at("byte_offset").get<uint32_t>();
  site.proven = json.value("proven", false);
  if (json.contains("set")) site.set = json.at("set").get<uint32_t>();
  if (json.contains("binding")) site.binding = json.at("binding").get<uint32_t>();
  return site;
}

FindingContext context_from(LineReader& reader) {
  const Fields& json = reader.top;
  FindingContext context{json.text("command"),
                         json.value("command_index", 0U),
                         json.value("last_command_index", json.value("command_index", 0U)),
                         json.text("command_buffer"),
                         json.text("pipeline"),
                         json.text("resource")};
  if (json.contains("element")) context.element = json.at("element").get<uint32_t>();
  for (const Fields& label : reader.lists["labels"]) context.labels.push_back(label.text(""));
  for (const Fields& part : reader.lists["invocation"]) context.invocation.push_back(part.at(""));
  if (!context.invocation.empty())
    context.stage = named(json.at(json.contains("invocation_stage") ? "invocation_stage" : "stage"), Stage::Other);
  for (const Fields& call : reader.lists["called_from"])
    context.callers.push_back({call.text("function"), call.text("file"), call.value("line", 0U)});
  return context;
}

std::optional<uint32_t> local_invocation_from(const Fields& json) {
  return json.contains("local_invocation") ? std::optional(json.at("local_invocation").get<uint32_t>()) : std::nullopt;
}

FindingDetails details_from(LineReader& reader) {
  const Fields& json = reader.top;
  FindingDetails details{.local_invocation = local_invocation_from(json),
                         .device_fault = json.text("device_fault"),
                         .is_cured_by_promotion = json.value("cured_by_promotion", false),
                         .fix = json.text("fix"),
                         .executable = json.text("executable")};
  for (const Fields& operand : reader.lists["operands"]) details.operands.push_back(operand.text(""));
  for (const Fields& other : reader.lists["other"]) {
    details.other = {named(other.at("operation"), Operation::Command),
                     other.text("subject"),
                     other.text("file"),
                     other.text("source"),
                     other.value("line", 0U),
                     other.value("offset", 0U),
                     local_invocation_from(other)};
  }
  for (const Fields& shader : reader.lists["shaders"])
    details.shaders.push_back(
        {hash_from(shader.at("shader")), shader.text("name"), named(shader.at("stage"), Stage::Other)});
  return details;
}

void add_details(LineWriter& json, const FindingDetails& details) {
  json.place("operands", details.operands);
  if (details.local_invocation) json.add("local_invocation", *details.local_invocation);
  if (details.other) json.add("other", nullptr);
  json.place("shaders", details.shaders);
  json.add_text("device_fault", details.device_fault);
  if (details.is_cured_by_promotion) json.add("cured_by_promotion", true);
  json.add_text("fix", details.fix);
  json.add_text("executable", details.executable);
}

void fill_details(LineWriter& json, const FindingDetails& details) {
  json.fill("operands", details.operands, [](Json& element, const std::string& text) { element = text; });
  json.fill("shaders", details.shaders, [](Json& element, const BoundShader& shader) {
    element = Json::object();
    element["shader"] = hash_text(shader.hash);
    if (!shader.name.empty()) element["name"] = shader.name;
    element["stage"] = name(shader.stage);
  });
  if (!details.other) return;
  const OtherPlace& other = *details.other;
  Json& object = json.fill_object("other");
  object["operation"] = name(other.operation);
  if (!other.subject.empty()) object["subject"] = other.subject;
  if (!other.file.empty()) object["file"] = other.file;
  if (other.line != 0) object["line"] = other.line;
  if (!other.source.empty()) object["source"] = other.source;
  object["offset"] = other.offset;
  if (other.local_invocation) object["local_invocation"] = *other.local_invocation;
}

void add_context(LineWriter& json, const Finding& finding) {
  const FindingContext& context = finding.context;
  json.add_text("source", finding.site.source);
  json.place("called_from", context.callers);
  json.add_text("command", context.command);
  if (!context.command.empty()) json.add("command_index", context.command_index);
  if (context.last_command_index > context.command_index) json.add("last_command_index", context.last_command_index);
  json.add_text("command_buffer", context.command_buffer);
  json.place("labels", context.labels);
  json.add_text("pipeline", context.pipeline);
  json.add_text("resource", context.resource);
  if (context.element) json.add("element", *context.element);
  json.place("invocation", context.invocation);
  if (!context.invocation.empty() && context.stage != finding.stage())
    json.add("invocation_stage", name(context.stage));
}

void fill_context(LineWriter& json, const FindingContext& context) {
  const auto as_it_is = [](Json& element, const auto& value) { element = value; };
  json.fill("labels", context.labels, as_it_is);
  json.fill("invocation", context.invocation, as_it_is);
  json.fill("called_from", context.callers, [](Json& element, const Call& call) {
    element = Json::object();
    if (!call.caller.empty()) element["function"] = call.caller;
    if (!call.file.empty()) element["file"] = call.file;
    if (call.line != 0) element["line"] = call.line;
  });
}

}  // namespace

std::string to_json_line(const Finding& finding) {
  const Site& site = finding.site;
  LineWriter json;
  json.add("version", kReportVersion);
  json.add("shader", hash_text(finding.shader));
  json.add_text("name", finding.shader_name);
  json.add("stage", name(finding.stage()));
  if (!site.entry_points.empty()) json.add_text("entry_point", site.entry_points.front().name);
  const std::span other_entry_points = std::span{site.entry_points}.subspan(site.entry_points.empty() ? 0 : 1);
  json.place("also_in", other_entry_points);
  json.add("kind", name(site.kind));
  if (site.cause != Cause::None) json.add("cause", name(site.cause));
  json.add_text("subject", site.subject);
  json.add("operation", name(site.operation));
  json.add("memory", name(site.memory));
  json.add_text("variable", site.variable);
  json.add_text("member", site.member);
  if (site.byte_offset) json.add("byte_offset", *site.byte_offset);
  if (site.set) json.add("set", *site.set);
  if (site.binding) json.add("binding", *site.binding);
  json.add_text("file", site.file);
  if (site.line != 0) json.add("line", site.line);
  add_context(json, finding);
  add_details(json, finding.details);
  json.add("offset", site.offset);
  json.add("check", site.ordinal);
  json.add("emitted_as", site.emitted_ordinal);
  if (site.proven) json.add("proven", true);
  json.add("axis", name(site.axis));
  json.add("index", finding.negative_index() ? Json(static_cast<int64_t>(finding.index)) : Json(finding.index));
  json.add("length", finding.length);
  json.add("hits", finding.hits);
  json.fill("also_in", other_entry_points, [](Json& element, const EntryPointName& entry) {
    element = Json::object();
    element["stage"] = name(entry.stage);
    element["entry_point"] = entry.name;
  });
  fill_context(json, finding.context);
  fill_details(json, finding.details);
  return json.text();
}

std::optional<Finding> from_json_line(std::string_view line) {
  LineReader reader;
  if (!Json::sax_parse(line, &reader)) return std::nullopt;
  const Fields& json = reader.top;
  try {
    if (json.value("version", kReportVersion) > kReportVersion) return std::nullopt;
    return Finding{hash_from(json.at("shader")),
                   json.text("name"),
                   site_from(json, reader.lists["also_in"]),
                   json.at("index"),
                   json.at("length"),
                   json.at("hits"),
                   context_from(reader),
                   details_from(reader)};
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
}

}  // namespace spvguard
