#include "layer/os/system.h"

#include <dirent.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>

namespace spvguard {

Descriptor::~Descriptor() {
  const int cause = errno;
  if (is_open()) close(number_);
  errno = cause;
}

bool write_all(int descriptor, std::string_view bytes) noexcept {
  sigset_t fatal, earlier;
  sigemptyset(&fatal);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&fatal, number);
  pthread_sigmask(SIG_BLOCK, &fatal, &earlier);
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written <= 0) break;
    bytes.remove_prefix(written);
  }
  const int cause = errno;
  if (!bytes.empty() && (cause == EPIPE || cause == EFBIG)) {
    const timespec no_wait{};
    sigdelset(&fatal, cause == EPIPE ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&fatal, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  errno = cause;
  return bytes.empty();
}

std::set<std::string> names_in(const std::filesystem::path& folder, std::error_code& error) {
  std::set<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{opendir(folder.c_str()), closedir};
  while (listing) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (!entry) break;
    names.insert(entry->d_name);
  }
  error.assign(errno, std::generic_category());
  return names;
}

}  // namespace spvguard
