// The ways to try one profile after another on a program, and to learn each time whether the fault was gone.
#pragma once

#include <string>
#include <vector>

#include "cli/bisect/journal.h"
#include "cli/launch/launch.h"
#include "cli/live/running_program.h"

namespace spvguard::cli {

// Thrown when there is no answer for now. The journal stays, so the bisection can be resumed.
struct BisectionPaused {};

struct Trial {
  std::string profile;
  std::string key;  // As in Answer.
  std::string description;
  bool lists_shaders = false;  // What the layer sees in it goes into the journal.
};

class Trials {
 public:
  explicit Trials(Journal& journal) : journal_(journal) {}
  virtual ~Trials() = default;
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;

  // It is tried only if the journal has no answer.
  bool is_cured_by(const Trial& trial);

  const Journal& journal() const { return journal_; }

 protected:
  // Returns nothing if the user wants the same trial again.
  virtual std::optional<bool> run(const Trial& trial) = 0;
  void announce(const Trial& trial) const;

  Journal& journal_;
};

// Starts the program for each trial. With `ask`, the user says whether it was cured; without, its exit status does.
class LaunchedTrials : public Trials {
 public:
  // `environment` has the layer turned on.
  LaunchedTrials(Journal& journal, std::vector<std::string> command, Environment environment, bool ask);

 private:
  std::optional<bool> run(const Trial& trial) override;
  std::optional<bool> ask_about_unfinished(const Trial& trial) const;

  std::vector<std::string> command_;
  Environment environment_;
  bool ask_;
  bool has_launched_ = false;
};

// Changes a program that keeps running.
class LiveTrials : public Trials {
 public:
  LiveTrials(Journal& journal, const RunningProgram& program) : Trials(journal), program_(program) {}

 private:
  std::optional<bool> run(const Trial& trial) override;

  const RunningProgram& program_;
};

// Sets the next trial up for the user's next launch, and pauses.
class DeferredTrials : public Trials {
 public:
  using Trials::Trials;

  // Takes the answer for that launch. Throws Error if there has been none.
  void answer(bool cured);

 private:
  std::optional<bool> run(const Trial& trial) override;
};

}  // namespace spvguard::cli
