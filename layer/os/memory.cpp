// Maps files with mmap, and probes memory with a pipe.
#include "layer/os/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "layer/os/file.h"
#include "layer/os/file_system.h"

namespace spvguard {

void* map_new_file(const std::string& path, size_t size) {
  // The zeros are really written. Touching a hole in a sparse file raises SIGBUS if the disk is full.
  const std::string zeros(size, '\0');
  const File file = File::adopt(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.is_open()) return nullptr;
  if (file.write(zeros)) {
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.handle(), 0);
    if (mapped != MAP_FAILED) return mapped;
  }
  remove_file(path);
  return nullptr;
}

void unmap_file(void* memory, size_t size) noexcept { munmap(memory, size); }

std::span<std::byte> map_at_usual_address(size_t size) {
  // Linux places nothing here by itself, and takes the address only as a hint.
  constexpr auto kUsual = static_cast<uintptr_t>(sizeof(void*) == 8 ? 0x200000000000 : 0x30000000);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* mapped = mmap(reinterpret_cast<void*>(kUsual), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return mapped != MAP_FAILED ? std::span(static_cast<std::byte*>(mapped), size) : std::span<std::byte>{};
}

// The bytes pass through a pipe, because the kernel answers an unreadable page with an error where memcpy would crash.
// The raw system call keeps a sanitizer in the application from reporting the read.
bool copy_readable(void* target, const void* source, size_t size) noexcept {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const File reader = File::adopt(ends[0]), writer = File::adopt(ends[1]);
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t in_first_page = std::min(size, page - reinterpret_cast<uintptr_t>(source) % page);
  if (syscall(SYS_write, writer.handle(), source, in_first_page) != static_cast<long>(in_first_page)) return false;
  syscall(SYS_write, writer.handle(), static_cast<const char*>(source) + in_first_page, size - in_first_page);
  return read(reader.handle(), target, size) >= static_cast<ssize_t>(in_first_page);
}

}  // namespace spvguard
