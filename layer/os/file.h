// An open file. After any call here fails, last_error() gives the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace spvguard {

enum class OpenMode : uint8_t {
  Read,
  Append,   // The file must exist.
  Replace,  // Creates the file, or empties it.
};

class File {
 public:
  File() = default;
  // Allocates no memory, so it can be used to report that there is none.
  File(const char* path, OpenMode mode) noexcept;
  ~File();  // Leaves last_error() as it was.
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, kClosed)) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }

  bool is_open() const { return handle_ != kClosed; }

  // Nothing for a pipe or a device.
  std::optional<uint64_t> size() const;

  // Reads from the current position, until the end of the file or until it has `max_bytes`.
  std::optional<std::string> read(size_t max_bytes = SIZE_MAX) const;
  // A closed pipe or a limit on file size makes this fail. It does not raise the signal that would end the program.
  bool write(std::string_view bytes) const noexcept;

  // These two move the current position.
  std::optional<std::string> read_at(uint64_t offset, size_t max_bytes = SIZE_MAX) const;
  bool write_at(uint64_t offset, std::string_view bytes) const;

  bool truncate(uint64_t size) const;
  // Waits until what was written is on the disk.
  void sync() const noexcept;

  // One bit of information that can be stored even when the disk is full.
  void set_flag() const;
  bool has_flag() const;

  // The system's own handle, for the code in this folder. `adopt` takes ownership of one.
  using Handle = int;
  Handle handle() const { return handle_; }
  static File adopt(Handle handle) {
    File file;
    file.handle_ = handle;
    return file;
  }

 private:
  static constexpr Handle kClosed = -1;

  bool seek(uint64_t offset) const;

  Handle handle_ = kClosed;
};

// Bypasses the C and C++ streams, whose buffers and locks belong to the application. Like File::write, it raises no
// signal.
bool write_to_stderr(std::string_view bytes) noexcept;

}  // namespace spvguard
