// A baseline lists known findings that should not fail a run. `spvguard baseline` makes one, and any report is one too.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "cli/common/json.h"
#include "layer/findings/finding.h"

namespace spvguard::cli {

class Baseline {
 public:
  Baseline() = default;

  // Throws Error with the file and the line.
  explicit Baseline(const std::filesystem::path& path);

  // An entry with `places` accepts findings at only so many, so that a new one is not taken for a known one.
  bool accepts(const Finding& finding);

  // How many entries have matched no finding so far.
  size_t unused() const;

  struct Entry {
    Json fields;    // The fields that a finding must equal to match.
    Json original;  // The whole entry, as it is in the file.
    std::set<std::string> places;

    bool matches(const Finding& finding, const Json& actual) const;
    // Whether it stops matching when its shader is compiled again.
    bool is_tied_to_code() const;
  };

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace spvguard::cli
