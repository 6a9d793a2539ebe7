// Computes Settings::digest, the hash of the settings that affect the rewritten code.
#include <xxhash.h>

#include <filesystem>
#include <set>

#include "layer/os/file_system.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/limits.h"
#include "layer/settings/settings.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;

uint64_t hash_file(const fs::path& path) {
  const std::string bytes = read_bytes(path, {.max_bytes = kMaxReplacementBytes, .regular_file_only = true}).contents;
  return XXH3_64bits(bytes.data(), bytes.size());
}

// People edit a replacement and run again, so its contents count and the folder's name does not.
std::string describe_replacements(const fs::path& folder) {
  std::set<std::string> files;
  std::error_code ignored;
  for (const std::string& name : names_in(folder, ignored)) {
    const fs::path file = folder / name;
    if (file.extension() == ".spv" && fs::is_regular_file(file, ignored)) {
      files.insert(name + ":" + hash_text(hash_file(file)));
    }
  }
  return join(files, ",");
}

// The part of an assignment that the code depends on.
std::string effect_on_code(const Assignment& assignment) {
  const std::string name = std::string(setting(assignment.key).name) + "=";
  switch (assignment.key) {
    case Key::HangSeconds:
    case Key::DumpDir:
    case Key::Live:
    case Key::Profile:
    case Key::Log:
    case Key::LogFile:
    case Key::Strict: return {};
    case Key::Fixes: return name + join(expand_fixes(assignment.value), ",") + "\n";
    case Key::Report: return name + (assignment.value == kNone ? "off\n" : "on\n");
    case Key::ReplaceDir:
      return name + (assignment.value == kNone ? "" : describe_replacements(assignment.value)) + "\n";
    default: return name + assignment.value + "\n";
  }
}

}  // namespace

uint64_t Settings::digest() const {
  std::string text = SPVGUARD_VERSION "\n";
  for (const Assignment& assignment : values_) text += effect_on_code(assignment);
  for (const Rule& rule : shader_rules_) {
    for (const Condition& condition : rule.conditions) text += condition.text() + "\n";
    for (const Assignment& assignment : rule.assignments) text += effect_on_code(assignment);
  }
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace spvguard::settings
