// Calls layer/os's file functions, and turns their failures into Error.
#include "cli/common/files.h"

#include <system_error>

#include "cli/common/error.h"
#include "layer/os/file_system.h"
#include "layer/os/read_file.h"
#include "layer/os/save_file.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

std::string contents_or_throw(decltype(read_bytes)& read, const fs::path& path) {
  try {
    ReadResult file = read(path, {});
    if (!file) throw Error("cannot read " + path.string() + ": " + file.error);
    return std::move(file.contents);
  } catch (const std::bad_alloc&) {
    throw Error("cannot read " + path.string() + ": there is not enough memory");
  }
}

fs::path system_temporary_folder() {
  std::error_code error;
  fs::path folder = fs::temp_directory_path(error);
  if (error) throw Error("cannot use the temporary folder that TMPDIR names: " + error.message());
  return folder;
}

}  // namespace

std::string read_file(const fs::path& path) { return contents_or_throw(read_bytes, path); }

std::string read_text(const fs::path& path) { return contents_or_throw(read_text_file, path); }

void write_file(const fs::path& path, std::string_view bytes) {
  if (const std::error_code error = save_file(path, bytes)) {
    throw Error("cannot write " + path.string() + ": " + error.message());
  }
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(system_temporary_folder()) {}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::error_code error;
  path_ = make_private_folder(fs::absolute(parent), error);
  if (error) throw Error("cannot make the temporary folder " + path_.string() + ": " + error.message());
}

void TemporaryFolder::require_room() const {
  if (const std::string lack = lack_of_room(path_, size_t{16} << 10); !lack.empty()) throw Error(lack);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace spvguard::cli
