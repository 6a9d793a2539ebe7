// Gathers the settings from every source. Profiles are read here, and matched later, once the program and device are
// known.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layer/settings/assignment.h"
#include "layer/settings/context.h"
#include "layer/settings/rule.h"

namespace spvguard::settings {

struct Sources {
  std::vector<std::string> command_line;  // Each is key=value, as --set takes it.
  Environment environment;

  // From VK_EXT_layer_settings: names, and values as text, with commas between the items of an array.
  std::vector<std::pair<std::string, std::string>> application;

  // Whether to look for vk_layer_settings.txt and for profiles. A profile that `profile` names is read regardless.
  bool search_folders = false;
};

// The sources of a layer in this process: its environment and the usual folders.
Sources current_sources();

struct Configuration {
  std::vector<Assignment> assignments;  // Later ones override earlier ones.
  std::vector<Rule> rules;              // From profiles, in the same order.
  std::vector<std::string> files;       // The settings file and the profiles that were read.
  std::vector<std::string> problems;    // One printable line for each mistake, which is then ignored.
  std::vector<std::string> doubts;      // The same for what is allowed, but probably does not do what was meant.

  // Adds an assignment or a problem. A list with some bad items adds both.
  void assign(std::string_view name, std::string_view text, Source source, const std::string& origin);

  // The same for each of our lines in the text of a vk_layer_settings.txt.
  void read_settings(const std::string& text, const std::string& file);
};

Configuration gather(const Sources& sources);

}  // namespace spvguard::settings
