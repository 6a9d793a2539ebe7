// Lists folders and removes files with POSIX calls.
#include "layer/os/file_system.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "layer/os/file.h"
#include "layer/os/last_error.h"

namespace spvguard {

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

std::string stamp_of(const std::filesystem::path& file) {
  struct stat facts {};
  stat(file.c_str(), &facts);
  return file.string() + ' ' + std::to_string(facts.st_ino) + ' ' + std::to_string(facts.st_size) + ' ' +
         std::to_string(facts.st_mtim.tv_sec) + '.' + std::to_string(facts.st_mtim.tv_nsec) + '\n';
}

void remove_file(const std::string& path) noexcept {
  const PreserveLastError preserve;
  unlink(path.c_str());
}

std::string lack_of_room(const std::string& folder, size_t bytes) {
  const std::string path = folder + "/room", filler(bytes, 'x');
  const File file(path.c_str(), OpenMode::Replace);
  const bool written = file.is_open() && file.write(filler);
  remove_file(path);
  if (written) return {};
  const std::string cause = last_error();
  return "cannot write in the temporary folder " + folder + ": " + cause +
         "; make room there, or set TMPDIR to another";
}

}  // namespace spvguard
