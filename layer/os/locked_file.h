// A file that several processes share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// Opens a file and holds its advisory lock until the end of the scope. Whatever fails leaves the cause in errno.
class LockedFile {
 public:
  // `flags` are those of open(2).
  LockedFile(const char* path, int flags);
  LockedFile(const std::string& path, int flags) : LockedFile(path.c_str(), flags) {}
  explicit LockedFile(int descriptor);  // Takes it over.
  ~LockedFile();
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;

  bool is_open() const { return descriptor_ >= 0; }

  // Nothing for a pipe or a device.
  std::optional<uint64_t> size() const;

  // Stops early at the end of the file.
  std::optional<std::string> read_at(uint64_t offset, size_t size) const;
  // From the current position, which `read_at` and `write_at` move, to the end.
  std::optional<std::string> read_all() const { return read(SIZE_MAX); }

  bool write(std::string_view bytes) const;
  bool write_at(uint64_t offset, std::string_view bytes) const;
  bool truncate(uint64_t size) const;

  // One bit that can be set even where the disk is full. It is the owner's permission to execute.
  void set_flag() const;
  bool has_flag() const;

 private:
  std::optional<std::string> read(size_t limit) const;
  bool seek(uint64_t offset) const;

  int descriptor_;
};

// Tries to write a file of that size in a temporary folder. Gives a sentence for the user if it cannot, or else an
// empty string.
std::string lack_of_room(const std::string& folder, size_t bytes);

// The lines of `text`, without their line feeds. The last need not have one.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace spvguard
