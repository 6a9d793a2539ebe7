// The journal holds what a bisection has learnt so far. It is kept in a file, so that the user can stop and resume.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spvguard::cli {

struct SeenShader {
  std::string hash;
  std::string label;     // Its stage and name, for people.
  bool changed = false;  // Whether the settings under trial rewrite it.
};

struct Answer {
  std::string trial;  // A hash of the text of the trial's profile. If that text changes, stored answers are lost.
  bool cured = false;
};

// The search is deterministic. So to resume, it starts over and looks each trial up here before running the program.
struct Journal {
  std::vector<std::string> invocation;   // The working folder, the settings and the command.
  std::vector<std::string> executables;  // The names that the layer saw, which a profile must match.
  std::vector<SeenShader> shaders;       // In the order of their hashes.
  std::vector<Answer> answers;
};

// A file in the user's state folder that belongs to this invocation alone.
std::filesystem::path journal_path(const std::vector<std::string>& invocation);

// Gives an empty journal if there is no file. Throws Error if the file is not a journal of this invocation.
Journal load_journal(const std::filesystem::path& path, const std::vector<std::string>& invocation);
void save_journal(const std::filesystem::path& path, const Journal& journal);

std::string hash_of_text(std::string_view text);

}  // namespace spvguard::cli
