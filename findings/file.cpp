#include "findings/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "settings/system.h"

namespace spvguard {

// Each LockedFile opens the file anew, so its lock also keeps out other threads, and children that fork made.
LockedFile::LockedFile(const char* path, int flags) : descriptor_(open(path, flags | O_CLOEXEC | O_NOCTTY, 0666)) {
  // On a file system without locks, going on unlocked is better than losing the findings.
  if (is_open()) TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX));
}

LockedFile::~LockedFile() {
  if (!is_open()) return;
  const int cause = errno;
  flock(descriptor_, LOCK_UN);  // Closing is not enough if another thread has forked meanwhile.
  close(descriptor_);
  errno = cause;
}

std::optional<uint64_t> LockedFile::size() const {
  struct stat about {};
  if (fstat(descriptor_, &about) != 0 || !S_ISREG(about.st_mode)) return std::nullopt;
  return about.st_size;
}

bool LockedFile::seek(uint64_t offset) const { return lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) >= 0; }

std::optional<std::string> LockedFile::read(size_t limit) const {
  constexpr size_t kChunk = 1 << 16;
  if (!is_open()) return std::nullopt;
  std::string bytes;
  while (bytes.size() < limit) {
    const size_t had = bytes.size();
    bytes.resize(had + std::min(kChunk, limit - had));
    const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor_, bytes.data() + had, bytes.size() - had));
    if (got < 0) return std::nullopt;
    bytes.resize(had + got);
    if (got == 0) break;
  }
  return bytes;
}

std::optional<std::string> LockedFile::read_at(uint64_t offset, size_t size) const {
  return seek(offset) ? read(size) : std::nullopt;
}

bool LockedFile::write(std::string_view bytes) const { return settings::write_all(descriptor_, bytes); }

bool LockedFile::write_at(uint64_t offset, std::string_view bytes) const { return seek(offset) && write(bytes); }

bool LockedFile::truncate(uint64_t size) const { return ftruncate(descriptor_, static_cast<off_t>(size)) == 0; }

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

}  // namespace spvguard
