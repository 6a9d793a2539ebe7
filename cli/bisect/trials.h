// Runs the program under one profile after another, and has each run judged.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/bisect/journal.h"
#include "cli/launch/launch.h"
#include "layer/settings/rule.h"

namespace spvguard::cli {

// The user wants to stop for now.
struct BisectionPaused {};

class Trials {
 public:
  // `environment` has the layer turned on. With `ask`, the user judges each run and not its exit status.
  Trials(std::vector<std::string> command, Environment environment, bool ask, Journal journal,
         std::filesystem::path journal_file);

  // Whether the program is cured under these rules. It runs only if the journal does not say. The first run of all
  // also lists the shaders.
  bool is_cured_by(const std::vector<settings::Rule>& rules, const std::string& description);

  const Journal& journal() const { return journal_; }

 private:
  // Gives nothing if the user wants the same run again.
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
