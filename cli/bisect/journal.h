// What a bisection has learnt so far, kept in a file so that it can be resumed.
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
  std::string trial;  // A hash of the trial's profile.
  bool cured = false;
};

// The search is a function of the answers, so to resume is to search again with these at hand.
struct Journal {
  std::vector<std::string> invocation;  // The working folder, the settings and the command.
  std::vector<std::string> executables;
  std::vector<SeenShader> shaders;  // In the order of their hashes.
  std::vector<Answer> answers;
};

// A file in the user's state folder that belongs to this question alone.
std::filesystem::path journal_path(const std::vector<std::string>& invocation);

// Gives an empty journal if there is no file. Throws Error if the file is not a journal of this question.
Journal load_journal(const std::filesystem::path& path, const std::vector<std::string>& invocation);
void save_journal(const std::filesystem::path& path, const Journal& journal);

std::string hash_of_text(std::string_view text);

}  // namespace spvguard::cli
