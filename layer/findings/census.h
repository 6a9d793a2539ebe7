// The list of a program's modules, and of what the settings do to each. `bisect` and `live` work from it.
#pragma once

#include <spvguard/identity.h>

#include <string>
#include <vector>

namespace spvguard {

struct SeenModule {
  std::string executable;
  uint64_t hash = 0;  // In a census, zero says only that the program has made a device.
  std::string name, stage;
  bool changed = false;
  std::vector<std::string> changed_by;  // The fixes that change its code.
  uint64_t uses = 0;                    // The draws, dispatches and traces of the last frames.

  static SeenModule of(const Identity& identity);
};

std::string encode(const SeenModule& module);

// Reads as many as are whole.
std::vector<SeenModule> decode_modules(std::string_view bytes);

// The layer keeps a census for a profile if this file is there.
std::string census_file_of(const std::string& profile);

// A failure sets the file's flag.
void add_to_census(const std::string& file, const SeenModule& module);

}  // namespace spvguard
