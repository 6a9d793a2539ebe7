#include "layer/os/locked_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "layer/os/system.h"

namespace spvguard {

// Each LockedFile opens the file anew, so its lock also keeps out other threads, and children that fork made.
LockedFile::LockedFile(const char* path, int flags) : LockedFile(open(path, flags | O_CLOEXEC | O_NOCTTY, 0666)) {}

LockedFile::LockedFile(int descriptor) : descriptor_(descriptor) {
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

bool LockedFile::write(std::string_view bytes) const { return write_all(descriptor_, bytes); }

bool LockedFile::write_at(uint64_t offset, std::string_view bytes) const { return seek(offset) && write(bytes); }

bool LockedFile::truncate(uint64_t size) const { return ftruncate(descriptor_, static_cast<off_t>(size)) == 0; }

void LockedFile::set_flag() const {
  if (size()) fchmod(descriptor_, S_IRWXU);
}

bool LockedFile::has_flag() const {
  struct stat about {};
  return fstat(descriptor_, &about) == 0 && (about.st_mode & S_IRWXU) == S_IRWXU;
}

std::string lack_of_room(const std::string& folder, size_t bytes) {
  const std::string path = folder + "/room", filler(bytes, 'x');
  const LockedFile file(path, O_WRONLY | O_CREAT | O_TRUNC);
  const bool written = file.is_open() && file.write(filler);
  const int cause = errno;
  unlink(path.c_str());
  if (written) return {};
  return "cannot write in the temporary folder " + folder + ": " + std::generic_category().message(cause) +
         "; make room there, or set TMPDIR to another";
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

}  // namespace spvguard
