// The journal holds what a bisection has learnt so far. It is kept in a file, so that the user can stop and resume.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "layer/findings/census.h"

namespace spvguard::cli {

struct SeenShader {
  std::string hash;
  std::string label;     // Its stage and name, for people.
  bool changed = false;  // Whether the settings under trial rewrite it.

  // A stored journal may lack these.
  std::string name;
  std::optional<std::set<std::string>> changed_by;
  std::set<std::string> executables;
};

struct Answer {
  // A hash of the text of the trial's profile, with its shaders given by hash. If that text changes, stored answers are
  // lost.
  std::string trial;
  bool cured = false;
};

// What `bisect good` needs in order to go on without the first command line.
struct Request {
  std::vector<std::string> sets;
  std::string output, program;
  std::string trial_file;  // The profile that ordinary launches read. Empty unless `bisect start` began it.
  bool is_live = false;
};

// The search is deterministic. So to resume, it starts over and looks each trial up here before running the program.
struct Journal {
  std::filesystem::path file;
  std::string question;                  // A hash of the settings, and of the command and its folder or the program.
  std::vector<std::string> executables;  // The names that the layer saw, which a profile must match.
  std::vector<SeenShader> shaders;       // In the order of their hashes.
  std::vector<Answer> answers;
  Request request;
  std::string pending;                 // The trial that was run last, if it has no answer.
  bool pending_lists_shaders = false;  // As in Trial.
  uint32_t unfinished_runs = 0;        // How often that was started and not seen to end.

  void add_census(const std::vector<SeenModule>& census);
  void answer(std::string trial, bool cured);

  // Also makes it the one that `load_last_journal` gives.
  void save() const;
  void remove() const;
};

// Gives an empty journal if there is no file. Without `file`, it is one in the user's state folder that belongs to this
// invocation alone. Throws Error if the file is not a journal of this invocation.
Journal load_journal(std::filesystem::path file, const std::vector<std::string>& invocation);
std::optional<Journal> load_last_journal();

std::string hash_of_text(std::string_view text);

}  // namespace spvguard::cli
