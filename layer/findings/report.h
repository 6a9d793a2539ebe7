// Writes and reads the report: a JSON Lines file with one line for each check that failed. Threads and processes share
// it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "layer/findings/finding.h"
#include "layer/os/output.h"

namespace spvguard {

class LockedFile;

// The value of the `report` setting that asks for no file.
inline constexpr std::string_view kReportToStderr = "stderr";

// A site's first hits append a line. Later ones, from any process, raise the count in that line, which is padded with
// spaces to leave room. Nothing is buffered, so the file is whole and up to date whenever the program dies.
class Report {
 public:
  // `destination` is the value of the `report` setting. A relative path is resolved now.
  explicit Report(const std::string& destination, AllowedFolders allowed = {});

  struct Added {
    std::vector<Finding> first_seen;  // Sites that are new to this Report: the ones to tell the user about.
    std::string error;                // Why the file could not be written. Given once.
    bool refused = false;             // The error is that a profile may not write there.
  };

  // Each finding's `hits` are those since its last reading. With no findings it makes the file, which shows early
  // whether it can be written. Any thread may call it. It posts a failure to write as StatusEvent::Incomplete.
  Added add(std::span<const Finding> findings);

 private:
  struct Line {
    uint64_t offset = 0;
    size_t size = 0;  // Without the line feed.
  };

  bool store(std::span<const Finding> findings, std::span<const Finding> first_seen, std::string& refusal);
  bool index_lines(const LockedFile& file, uint64_t start = 0);
  bool merge(const LockedFile& file, const Finding& finding);
  bool append(const LockedFile& file, const Finding& finding);
  bool replace(const LockedFile& file, Line line, const Finding& finding);

  std::string path_;  // Empty for stderr.
  AllowedFolders allowed_;
  std::mutex mutex_;
  std::set<SiteKey> seen_;
  std::map<SiteKey, Line> lines_;
  uint64_t indexed_size_ = 0;  // The file's size when `lines_` was last up to date.
  bool failed_ = false;
};

struct ReportContents {
  std::vector<Finding> findings;  // One for each site, in the file's order.
  std::string error;              // The file cannot be read, or has a line that is no finding. Other lines are read.
};

// A last line that a crash cut off is left out.
ReportContents read_report(const std::string& path);
// `path` is for the error.
ReportContents parse_report(std::string_view text, const std::string& path);

}  // namespace spvguard
