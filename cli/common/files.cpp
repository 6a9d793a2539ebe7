#include "cli/common/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "cli/common/error.h"
#include "layer/os/locked_file.h"
#include "layer/os/read_file.h"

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

std::string contents_or_throw(decltype(read_bytes)& read, const fs::path& path) {
  try {
    ReadResult file = read(path, {});
    if (!file) throw Error("cannot read " + path.string() + ": " + file.error);
    return std::move(file.contents);
  } catch (const std::bad_alloc&) {
    throw Error("cannot read " + path.string() + ": there is not enough memory");
  }
}

}  // namespace

std::string read_file(const fs::path& path) { return contents_or_throw(read_bytes, path); }

std::string read_text(const fs::path& path) { return contents_or_throw(read_text_file, path); }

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

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = fs::absolute(parent) / "spvguard-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw Error("cannot make the temporary folder " + pattern + ": " + std::strerror(errno));
  path_ = pattern;
}

void TemporaryFolder::require_room() const {
  if (const std::string lack = lack_of_room(path_, size_t{16} << 10); !lack.empty()) throw Error(lack);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace spvguard::cli
