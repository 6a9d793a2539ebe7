#include "layer/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/identity.h"
#include "layer/digest.h"
#include "settings/system.h"

namespace spvguard::layer {
namespace {

constexpr Word kMagic = 0x07230203;
constexpr off_t kMaxReplacementBytes = off_t{256} << 20;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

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

std::string write_module(const std::string& folder, const std::string& name, WordSpan words) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) return failure.message();

  const std::string path = folder + "/" + name, partial = folder + "/." + hash_text(make_nonce()) + ".part";
  const Descriptor file{open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (file.number() < 0) return last_error();
  const std::string_view bytes{reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  if (settings::write_all(file.number(), bytes) && rename(partial.c_str(), path.c_str()) == 0) return {};
  const int cause = errno;
  unlink(partial.c_str());
  return std::generic_category().message(cause);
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
