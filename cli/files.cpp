#include "cli/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "cli/command.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

std::error_code append(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  if (file) {
    file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    file.close();
  }
  return {file ? 0 : errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, std::string_view bytes) {
  std::error_code error, ignored;
  const fs::path target = fs::weakly_canonical(path, error);  // A symbolic link stays one.
  if (!error && target.has_parent_path()) fs::create_directories(target.parent_path(), error);
  if (error) return error;
  const fs::path draft = target.parent_path() / (".spvguard-" + std::to_string(getpid()) + ".tmp");
  fs::remove(draft, ignored);
  error = append(draft, bytes);
  if (const fs::file_status old = fs::status(target, ignored); fs::exists(old)) {
    fs::permissions(draft, old.permissions(), ignored);
  }
  if (!error) fs::rename(draft, target, error);
  if (error) fs::remove(draft, ignored);
  return error;
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw Error("cannot read " + path.string() + ": it is a folder");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read " + path.string() + ": " + std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (const std::error_code error = is_stream(path) ? append(path, bytes) : write_and_rename(path, bytes)) {
    throw Error("cannot write " + path.string() + ": " + error.message());
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "spvguard-XXXXXX";
  if (!mkdtemp(pattern.data())) throw Error("cannot make " + pattern + ": " + std::strerror(errno));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace spvguard::cli
