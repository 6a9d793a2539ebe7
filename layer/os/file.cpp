// File, on a POSIX file descriptor.
#include "layer/os/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "layer/os/last_error.h"

namespace spvguard {
namespace {

int open_flags(OpenMode mode) {
  switch (mode) {
    case OpenMode::Append: return O_WRONLY | O_APPEND;
    case OpenMode::Replace: return O_WRONLY | O_CREAT | O_TRUNC;
    default: return O_RDONLY;
  }
}

// SIGPIPE and SIGXFSZ end a program. They are blocked during the write, and one that it raised is then discarded.
bool write_without_signals(int descriptor, std::string_view bytes) noexcept {
  sigset_t fatal, earlier;
  sigemptyset(&fatal);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&fatal, number);
  pthread_sigmask(SIG_BLOCK, &fatal, &earlier);
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written <= 0) break;
    bytes.remove_prefix(written);
  }
  const PreserveLastError preserve;
  if (!bytes.empty() && (errno == EPIPE || errno == EFBIG)) {
    const timespec no_wait{};
    sigdelset(&fatal, errno == EPIPE ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&fatal, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  return bytes.empty();
}

}  // namespace

File::File(const char* path, OpenMode mode) noexcept
    : handle_(open(path, open_flags(mode) | O_CLOEXEC | O_NOCTTY, 0666)) {}

File::~File() {
  const PreserveLastError preserve;
  if (is_open()) close(handle_);
}

std::optional<uint64_t> File::size() const {
  struct stat about {};
  if (fstat(handle_, &about) != 0 || !S_ISREG(about.st_mode)) return std::nullopt;
  return about.st_size;
}

std::optional<std::string> File::read(size_t max_bytes) const {
  constexpr uint64_t kSmallestBuffer = 4096;
  if (!is_open()) return std::nullopt;
  // The size is only a first guess: a pipe or a file in /proc has none, and any file can grow.
  const uint64_t guess = max_bytes <= kSmallestBuffer ? 0 : size().value_or(0) + 1;
  std::string bytes;
  max_bytes = std::min(max_bytes, bytes.max_size());
  size_t filled = 0;
  while (filled < max_bytes) {
    if (filled == bytes.size()) {
      bytes.resize(
          static_cast<size_t>(std::min<uint64_t>(max_bytes, std::max({guess, kSmallestBuffer, uint64_t{2} * filled}))));
    }
    const ssize_t got = TEMP_FAILURE_RETRY(::read(handle_, bytes.data() + filled, bytes.size() - filled));
    if (got < 0) return std::nullopt;
    if (got == 0) break;
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

bool File::write(std::string_view bytes) const noexcept { return write_without_signals(handle_, bytes); }

std::optional<std::string> File::read_at(uint64_t offset, size_t max_bytes) const {
  return seek(offset) ? read(max_bytes) : std::nullopt;
}

bool File::write_at(uint64_t offset, std::string_view bytes) const { return seek(offset) && write(bytes); }

bool File::truncate(uint64_t size) const { return ftruncate(handle_, static_cast<off_t>(size)) == 0; }

void File::sync() const noexcept { fsync(handle_); }

// The flag is the owner's permission to execute.
void File::set_flag() const {
  if (size()) fchmod(handle_, S_IRWXU);
}

bool File::has_flag() const {
  struct stat about {};
  return fstat(handle_, &about) == 0 && (about.st_mode & S_IRWXU) == S_IRWXU;
}

bool File::seek(uint64_t offset) const { return lseek(handle_, static_cast<off_t>(offset), SEEK_SET) >= 0; }

bool write_to_stderr(std::string_view bytes) noexcept { return write_without_signals(STDERR_FILENO, bytes); }

}  // namespace spvguard
