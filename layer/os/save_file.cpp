// Replaces a file by writing a temporary one beside it and renaming that.
#include "layer/os/save_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "layer/os/file.h"
#include "layer/os/process.h"

namespace spvguard {
namespace {

namespace fs = std::filesystem;

std::error_code write_directly(const fs::path& path, OpenMode mode, std::string_view bytes) {
  const File file(path.c_str(), mode);
  // A network file system may report a failed write only when a descriptor is closed, and ~File ignores that result.
  const bool written = file.is_open() && file.write(bytes) && close(dup(file.handle())) == 0;
  return {written ? 0 : errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, std::string_view bytes) {
  std::error_code error, ignored;
  const fs::path target = fs::weakly_canonical(path, error);  // Renaming onto a symbolic link would replace the link.
  if (!error && target.has_parent_path()) fs::create_directories(target.parent_path(), error);
  if (error) return error;
  const fs::path temporary = target.parent_path() / (".spvguard-" + std::to_string(process_id()) + ".tmp");
  fs::remove(temporary, ignored);
  error = write_directly(temporary, OpenMode::Replace, bytes);
  if (const fs::file_status old = fs::status(target, ignored); fs::exists(old)) {
    fs::permissions(temporary, old.permissions(), ignored);
  }
  if (!error) fs::rename(temporary, target, error);
  if (error) fs::remove(temporary, ignored);
  return error;
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

std::error_code save_file(const fs::path& path, std::string_view bytes) {
  return is_stream(path) ? write_directly(path, OpenMode::Append, bytes) : write_and_rename(path, bytes);
}

fs::path make_private_folder(const fs::path& parent, std::error_code& error) {
  std::string name = parent / "spvguard-XXXXXX";
  error.assign(mkdtemp(name.data()) != nullptr ? 0 : errno, std::generic_category());
  return name;
}

}  // namespace spvguard
