// LockedFile, with flock. Each one opens the file anew, so its lock also keeps out other threads and forked children.
#include "layer/os/locked_file.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "layer/os/last_error.h"

namespace spvguard {

LockedFile::LockedFile(File file) noexcept : File(std::move(file)) {
  // On a file system without locks, going on unlocked is better than losing the findings.
  if (is_open()) TEMP_FAILURE_RETRY(flock(handle(), LOCK_EX));
}

LockedFile::~LockedFile() {
  const PreserveLastError preserve;
  // Closing would not release the lock if another thread has forked meanwhile.
  if (is_open()) flock(handle(), LOCK_UN);
}

}  // namespace spvguard
