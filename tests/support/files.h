// Gives tests scratch folders, whole-file reads and writes, and shell commands.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace spvguard::test {

// A new empty folder, removed with everything in it at the end of the scope.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Both throw on failure. Writing makes the parent folders.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

struct Finished {
  int status;  // The exit status, or 128 plus the signal.
  std::string out, err;
};

// Runs a command line with /bin/sh and no standard input.
Finished run_shell(const std::string& command);

// Makes `text` one word of a shell command.
std::string quote(const std::string& text);

}  // namespace spvguard::test
