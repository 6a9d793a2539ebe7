// Formats a reflection as the JSON of `spvguard reflect --json`.
#include "cli/common/json.h"

#include <cmath>

#include "cli/reflect/formats.h"

namespace spvguard::cli {
namespace {

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
void add_if_known(Json& json, const char* key, const std::optional<Value>& value) {
  if (value) json[key] = *value;
}

Json to_json(const ReflectedBinding& binding) {
  Json json{{"set", binding.set},
            {"binding", binding.binding},
            {"name", binding.name},
            {"type", name(binding.type)},
            {"count", binding.count},
            {"runtime_array", binding.runtime_array},
            {"specialized_count", binding.specialized_count},
            {"access", name(binding.access)},
            {"atomic", binding.access.atomic}};
  add_if_known(json, "min_size", binding.min_size);
  add_if_known(json, "element_stride", binding.element_stride);
  add_if_known(json, "input_attachment_index", binding.input_attachment_index);
  if (const std::optional<ReflectedImage>& image = binding.image) {
    json.update({{"dimension", image->dimension},
                 {"format", image->format},
                 {"sample_type", image->sample_type},
                 {"arrayed", image->arrayed},
                 {"multisampled", image->multisampled},
                 {"depth", image->depth}});
  }
  return json;
}

Json to_json(const ReflectedGlobal& global) {
  Json json{{"id", global.id}, {"name", global.name}, {"storage_class", global.storage_class}};
  add_if_known(json, "location", global.location);
  add_if_known(json, "built_in", global.built_in);
  return json;
}

Json to_json(const SpecializationConstant& constant) {
  Json value = std::visit([](auto each) { return Json(each); }, constant.default_value);
  if (const double* number = std::get_if<double>(&constant.default_value); number && !std::isfinite(*number)) {
    value = std::isnan(*number) ? "nan" : *number < 0 ? "-inf" : "inf";
  }
  return {{"id", constant.id}, {"name", constant.name}, {"type", constant.type}, {"default", value}};
}

Json to_json(const PushConstantRange& range) {
  return {{"offset", range.offset}, {"size", range.size}, {"stages", names_of(range.stages)}};
}

Json to_json(const LayoutBinding& binding) {
  Json json{{"binding", binding.binding},
            {"type", name(binding.type)},
            {"count", binding.count},
            {"runtime_array", binding.runtime_array},
            {"stages", names_of(binding.stages)}};
  if (!binding.mutable_types.empty()) json["mutable_types"] = names_of(binding.mutable_types);
  return json;
}

template <typename Item>
Json list(const std::vector<Item>& items) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(to_json(item));
  return json;
}

Json entry_point_json(const std::string& file, const ReflectedEntryPoint& entry) {
  Json json{{"name", entry.name},
            {"stage", name(entry.stage)},
            {"file", file},
            {"bindings", list(entry.bindings)},
            {"push_constants", Json::array()},
            {"specialization_constants", list(entry.specialization_constants)}};
  if (entry.push_constants) json["push_constants"].push_back(to_json(*entry.push_constants));
  if (entry.workgroup_size) {
    for (const WorkgroupDimension& dimension : *entry.workgroup_size) {
      json["workgroup_size"].push_back(or_null(dimension.size));
      json["workgroup_size_ids"].push_back(or_null(dimension.constant_id));
    }
    json["workgroup_memory"] = or_null(entry.workgroup_memory);
  }
  json["globals"] = list(entry.globals);
  return json;
}

}  // namespace

std::string reflection_json(const std::vector<ReflectedFile>& files) {
  Json entry_points = Json::array(), constants = Json::array(), sets = Json::array();
  for (const auto& [file, reflection] : files) {
    for (const ReflectedEntryPoint& entry : reflection.entry_points) {
      entry_points.push_back(entry_point_json(file, entry));
    }
    for (const SpecializationConstant& constant : reflection.specialization_constants) {
      constants.push_back(to_json(constant));
      constants.back()["file"] = file;
    }
  }
  const DefaultLayout layout = common_layout(files);
  for (const LayoutSet& set : layout.sets) sets.push_back({{"set", set.set}, {"bindings", list(set.bindings)}});
  const Json json{{"version", 1},
                  {"entry_points", entry_points},
                  {"specialization_constants", constants},
                  {"layout", {{"sets", sets}, {"push_constants", list(layout.push_constants)}}}};
  return json_text(json, 2) + '\n';
}

}  // namespace spvguard::cli
