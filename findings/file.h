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

 private:
  std::optional<std::string> read(size_t limit) const;
  bool seek(uint64_t offset) const;

  int descriptor_;
};

// The lines of `text`, without their line feeds. The last need not have one.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace spvguard
