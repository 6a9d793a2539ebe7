// Reads and writes files for the command. Any failure throws Error with the path and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace spvguard::cli {

// The file's bytes, and its text as UTF-8. layer/os/read_file.h does the work.
std::string read_file(const std::filesystem::path& path);
std::string read_text(const std::filesystem::path& path);

// Makes the parent folders. A file appears whole or not at all, and a failure leaves the old one as it was.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// A new folder that only this user can enter, removed with everything in it at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  // Throws Error if the disk has no room for a small file. Call it before giving the folder to the layer, which would
  // have no way to tell us that its writes failed.
  void require_room() const;

 private:
  std::filesystem::path path_;
};

}  // namespace spvguard::cli
