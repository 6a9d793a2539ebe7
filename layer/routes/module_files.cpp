#include "layer/routes/module_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "layer/os/system.h"

namespace spvguard::layer {
namespace {

constexpr Word kMagic = 0x07230203;
constexpr off_t kMaxReplacementBytes = off_t{256} << 20;

std::string last_error() { return std::generic_category().message(errno); }

bool read_all(const Descriptor& file, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done = TEMP_FAILURE_RETRY(read(file.number(), bytes.data(), bytes.size()));
    if (done == 0) errno = EIO;
    if (done <= 0) return false;
    bytes = bytes.subspan(static_cast<size_t>(done));
  }
  return true;
}

}  // namespace

std::string write_module(const settings::ShaderSettings& in_force, const std::string& name, WordSpan words) {
  const std::string_view bytes{reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  return write_dump(in_force.dump_dir, in_force.allowed_dump_dirs, name, bytes);
}

Replacement read_replacement(const std::string& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (file.number() < 0) return {{}, errno == ENOENT ? "" : last_error()};
  struct stat status {};
  if (fstat(file.number(), &status) != 0) return {{}, last_error()};
  if (!S_ISREG(status.st_mode)) return {{}, "it is not a file"};
  if (status.st_size == 0) return {{}, "it is empty"};
  if (status.st_size > kMaxReplacementBytes) return {{}, "it is larger than 256 MiB"};
  if (status.st_size % 4 != 0) return {{}, "it is not binary SPIR-V, whose size is a multiple of 4"};

  Words words(static_cast<size_t>(status.st_size) / sizeof(Word));
  if (!read_all(file, std::as_writable_bytes(std::span{words}))) return {{}, last_error()};
  if (words[0] == __builtin_bswap32(kMagic)) {
    for (Word& word : words) word = __builtin_bswap32(word);
  }
  return {std::move(words), {}};
}

}  // namespace spvguard::layer
