// Formats a reflection as tables for people to read.
#include <algorithm>
#include <sstream>

#include "cli/reflect/formats.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Row = std::vector<std::string>;
using std::to_string;

// Nothing for a table of its heading alone. Names go in the last column, which needs no width.
std::string table(const std::vector<Row>& rows) {
  if (rows.size() < 2) return "";
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text = "\n";
  for (const Row& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += "  " + row[column] + std::string(widths[column] - row[column].size(), ' ');
    }
    text += printable(line.erase(line.find_last_not_of(' ') + 1)) + '\n';
  }
  return text;
}

std::string number_or_unknown(std::optional<uint64_t> number) { return number ? to_string(*number) : "unknown"; }

std::string count_text(uint32_t count, bool runtime_array) {
  if (!runtime_array) return count == 0 ? "unknown" : to_string(count);
  return count == 0 ? "runtime" : "runtime, at least " + to_string(count);
}

std::string details(const ReflectedBinding& binding) {
  std::vector<std::string> words;
  if (binding.min_size) words.push_back(to_string(*binding.min_size) + " bytes");
  if (binding.element_stride) words.push_back("+ " + to_string(*binding.element_stride) + " each");
  if (const std::optional<ReflectedImage>& image = binding.image) {
    words.push_back(image->dimension);
    if (image->arrayed) words.emplace_back("array");
    if (image->multisampled) words.emplace_back("multisampled");
    if (image->depth) words.emplace_back("depth");
    words.push_back(image->format == "unknown" ? image->sample_type : image->format);
  }
  if (binding.input_attachment_index) words.push_back("index " + to_string(*binding.input_attachment_index));
  return join(words, " ");
}

std::string bindings_table(const std::vector<ReflectedBinding>& bindings) {
  std::vector<Row> rows{{"SET", "BINDING", "TYPE", "COUNT", "ACCESS", "DETAILS", "NAME"}};
  for (const ReflectedBinding& each : bindings) {
    rows.push_back({to_string(each.set), to_string(each.binding), std::string(name(each.type)),
                    count_text(each.count, each.runtime_array) + (each.specialized_count ? " by default" : ""),
                    std::string(name(each.access)) + (each.access.atomic ? ", atomic" : ""), details(each), each.name});
  }
  return table(rows);
}

std::string constants_table(const std::vector<SpecializationConstant>& constants) {
  std::vector<Row> rows{{"CONSTANT ID", "TYPE", "DEFAULT", "NAME"}};
  for (const SpecializationConstant& constant : constants) {
    std::ostringstream value;
    std::visit([&](auto each) { value << std::boolalpha << each; }, constant.default_value);
    rows.push_back({to_string(constant.id), constant.type, value.str(), constant.name});
  }
  return table(rows);
}

std::string globals_table(const std::vector<ReflectedGlobal>& globals) {
  std::vector<Row> rows{{"GLOBAL", "STORAGE CLASS", "PLACE", "NAME"}};
  for (const ReflectedGlobal& global : globals) {
    const std::string place = global.location   ? "location " + to_string(*global.location)
                              : global.built_in ? "built-in " + to_string(*global.built_in)
                                                : "";
    rows.push_back({'%' + to_string(global.id), global.storage_class, place, global.name});
  }
  return table(rows);
}

std::string range_text(const PushConstantRange& range) {
  return "  Push constants: offset " + to_string(range.offset) + ", size " + to_string(range.size);
}

std::string entry_point_text(const std::string& file, const ReflectedEntryPoint& entry) {
  std::string text = printable(file + ": " + std::string(name(entry.stage)) + " " + entry.name) + '\n';
  if (entry.workgroup_size) {
    std::vector<std::string> sizes;
    for (const auto& [size, constant_id] : *entry.workgroup_size) {
      sizes.push_back(number_or_unknown(size) + (constant_id ? " (constant " + to_string(*constant_id) + ")" : ""));
    }
    text += "  Workgroup size: " + join(sizes, " x ") + '\n';
    text += "  Workgroup memory: " + number_or_unknown(entry.workgroup_memory) + " bytes\n";
  }
  if (entry.push_constants) text += range_text(*entry.push_constants) + '\n';
  return text + bindings_table(entry.bindings) + constants_table(entry.specialization_constants) +
         globals_table(entry.globals);
}

std::string layout_text(const DefaultLayout& layout) {
  if (layout.sets.empty() && layout.push_constants.empty()) return "Default pipeline layout: empty\n";
  std::string text = "Default pipeline layout\n";
  for (const PushConstantRange& range : layout.push_constants) {
    text += range_text(range) + ", for " + join(names_of(range.stages), ", ") + '\n';
  }
  std::vector<Row> rows{{"SET", "BINDING", "TYPE", "COUNT", "STAGES"}};
  for (const LayoutSet& set : layout.sets) {
    for (const LayoutBinding& each : set.bindings) {
      std::string type(name(each.type));
      if (!each.mutable_types.empty()) type += " (" + join(names_of(each.mutable_types), ", ") + ")";
      rows.push_back({to_string(set.set), to_string(each.binding), type, count_text(each.count, each.runtime_array),
                      join(names_of(each.stages), ", ")});
    }
  }
  return text + table(rows);
}

}  // namespace

std::string reflection_table(const std::vector<ReflectedFile>& files) {
  std::string text;
  for (const auto& [file, reflection] : files) {
    for (const ReflectedEntryPoint& entry : reflection.entry_points) text += entry_point_text(file, entry) + '\n';
  }
  return text + layout_text(common_layout(files));
}

}  // namespace spvguard::cli
