// Runs the cases of a test file without the layer and with it, and judges them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/test/run.h"

namespace spvguard::runner {

enum class Verdict : uint8_t { Passed, Failed, Skipped, BadFile };

// What the driver does with a case when there is no layer.
enum class BareResult : uint8_t {
  NotRun,
  NoValues,  // The case expects none.
  Right,
  AsOtherCase,  // It gives the values that another case expects, such as zero where this case expects a clamp.
  Wrong,
  Failed,
  Crashed,
  TimedOut,
};

struct CaseResult {
  std::string name;
  Verdict verdict = Verdict::Passed;
  BareResult bare = BareResult::NotRun;
  std::string other_case;             // For BareResult::AsOtherCase.
  std::vector<std::string> problems;  // Why it failed, or what the device lacks.
  std::vector<std::string> details;   // The purpose, values, findings and output, as lines for people.
  double seconds = 0;
  std::vector<std::string> pictures;  // The files that show how it differs from its references.
  std::vector<std::string> updates;   // What changed in each reference that was written.

  bool went_wrong_bare() const { return bare >= BareResult::Wrong; }
};

// "folder/file", or "folder/file:case".
std::string full_name(const std::string& test, const Case& each);

class FileRunner {
 public:
  // Keeps references to all three. `settled` has the reference files that earlier cases have written or agreed with.
  FileRunner(const TestFile& file, const RunOptions& options, std::set<std::filesystem::path>& settled)
      : file_(file), options_(options), settled_(settled) {}

  CaseResult run(const std::string& name, const Case& test);

 private:
  void look_at_references(const Case& test, const Run& run, bool may_update, CaseResult& result);
  const Run& run_bare(const Case& test);
  void judge_bare(const Case& test, CaseResult& result);
  bool has_control(const Case& test);
  bool fails_without_layer(const Case& test);

  const TestFile& file_;
  const RunOptions& options_;
  std::set<std::filesystem::path>& settled_;
  std::map<std::string, Run> bare_runs_;  // By `Case::job_key`, so cases that differ only in settings share one.
};

}  // namespace spvguard::runner
