// The layer has a C++ runtime of its own, so these serve it and nothing else in the process. Each form is defined, as a
// sanitizer's runtime would otherwise provide it.
#include "tests/layer_faults/meter.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constinit spvguard::test::Meter meter;

// It comes just before the memory that is handed out.
struct Header {
  void* block;
  size_t size;
};

void* try_allocate(size_t size, size_t alignment = alignof(std::max_align_t)) noexcept {
  const size_t offset = std::max(alignment, sizeof(Header));
  void* block = nullptr;
  if (!meter.grants() || posix_memalign(&block, offset, offset + size) != 0) return nullptr;
  void* memory = static_cast<char*>(block) + offset;
  static_cast<Header*>(memory)[-1] = {block, size};
  meter.count(static_cast<int64_t>(size));
  return memory;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

void release(void* memory) noexcept {
  if (memory == nullptr) return;
  const Header header = static_cast<Header*>(memory)[-1];
  meter.count(-static_cast<int64_t>(header.size));
  std::free(header.block);
}

}  // namespace

__attribute__((visibility("default"))) spvguard::test::Meter* spvguard::test::spvguard_test_meter() { return &meter; }

void* operator new(size_t size) { return or_throw(try_allocate(size)); }
void* operator new[](size_t size) { return or_throw(try_allocate(size)); }
void* operator new(size_t size, std::align_val_t to) { return or_throw(try_allocate(size, static_cast<size_t>(to))); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return try_allocate(size); }
void* operator new[](size_t size, const std::nothrow_t& /*tag*/) noexcept { return try_allocate(size); }

void operator delete(void* memory) noexcept { release(memory); }
void operator delete[](void* memory) noexcept { release(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { release(memory); }
void operator delete[](void* memory, size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, size_t /*size*/, std::align_val_t /*alignment*/) noexcept { release(memory); }
