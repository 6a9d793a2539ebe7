// A baseline lists known findings that should not fail a run. It is an earlier report, which the user may have edited.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/common/json.h"
#include "layer/findings/finding.h"

namespace spvguard::cli {

class Baseline {
 public:
  Baseline() = default;

  // Throws Error with the file and the line.
  explicit Baseline(const std::filesystem::path& path);

  bool accepts(const Finding& finding);

  // How many entries have matched no finding so far.
  size_t unused() const;

 private:
  struct Entry {
    Json fields;    // The fields that a finding must equal to match.
    Json original;  // The whole entry, as it is in the file.
    bool used = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace spvguard::cli
