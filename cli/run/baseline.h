// The findings that a run accepts: an earlier report, perhaps edited.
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

  // The entries that have accepted nothing so far.
  size_t unused() const;

 private:
  struct Entry {
    Json fields;  // Those that a finding must share.
    Json original;
    bool used = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace spvguard::cli
