// Runs the program under one profile after another, and decides each time whether the fault was gone.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/bisect/journal.h"
#include "cli/launch/launch.h"
#include "layer/settings/rule.h"

namespace spvguard::cli {

// Thrown when the user quits or presses Ctrl-C. The journal stays, so the bisection can be resumed.
struct BisectionPaused {};

class Trials {
 public:
  // `environment` has the layer turned on. With `ask`, the user says whether a run was cured; without, its exit status
  // does.
  Trials(std::vector<std::string> command, Environment environment, bool ask, Journal journal,
         std::filesystem::path journal_file);

  // Whether the program is cured under these rules. It is run only if the journal has no answer. The very first
  // run also records which shaders the program has.
  bool is_cured_by(const std::vector<settings::Rule>& rules, const std::string& description);

  const Journal& journal() const { return journal_; }

 private:
  // Returns nothing if the user wants the same run again.
  std::optional<bool> run(const std::string& profile);
  void read_log(const std::string& log, const ProgramExit& ended);

  std::vector<std::string> command_;
  Environment environment_;
  bool ask_;
  Journal journal_;
  std::filesystem::path journal_file_;
  std::set<std::string> shown_log_lines_;
};

}  // namespace spvguard::cli
