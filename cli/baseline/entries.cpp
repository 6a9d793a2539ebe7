// Leaves out folders, white space and comments, which differ between machines and edits.
#include "cli/baseline/entries.h"

#include "layer/os/text.h"

namespace spvguard::cli {

std::string statement_in(std::string line) {
  for (size_t start = 0; (start = line.find("/*")) < line.find("//");) {
    const size_t end = line.find("*/", start + 2);
    line.replace(start, end == std::string::npos ? end : end + 2 - start, " ");
  }
  return join(split(line.substr(0, line.find("//")), " \t\r"), " ");
}

Json fields_of(const Finding& finding) {
  Json fields = Json::parse(to_json_line(finding));
  const auto add = [&](const char* key, std::string_view text) {
    if (!text.empty()) fields[key] = text;
  };
  add("shader_name", base_name(fields.value("name", "")));
  add("file_name", base_name(fields.value("file", "")));
  add("statement", statement_in(fields.value("source", "")));
  return fields;
}

Json lasting_entry(const Finding& finding) {
  const Json fields = fields_of(finding);
  Json entry = Json::object();
  for (const char* key : {"shader_name", "file_name", "statement", "stage", "kind", "cause", "operation", "memory",
                          "variable", "member", "axis"}) {
    if (!fields.value(key, std::string()).empty()) entry[key] = fields[key];
  }
  // A binding may be renumbered, so it is used only for want of a name.
  for (const char* key : {"set", "binding", "byte_offset"}) {
    if (!entry.contains("variable") && fields.contains(key)) entry[key] = fields[key];
  }
  return entry;
}

std::string place_of(const Finding& finding) {
  const Site& site = finding.site;
  if (site.line != 0) return site.file + ":" + std::to_string(site.line);
  return hash_text(finding.shader) + " " + std::to_string(site.offset);
}

}  // namespace spvguard::cli
