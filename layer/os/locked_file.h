// A file that several threads and processes take turns to use.
#pragma once

#include <string>

#include "layer/os/file.h"

namespace spvguard {

// Waits for the file's advisory lock, and holds it until the end of the scope.
class LockedFile : public File {
 public:
  explicit LockedFile(File file) noexcept;
  LockedFile(const char* path, OpenMode mode) noexcept : LockedFile(File(path, mode)) {}
  LockedFile(const std::string& path, OpenMode mode) noexcept : LockedFile(path.c_str(), mode) {}
  ~LockedFile();
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
};

}  // namespace spvguard
