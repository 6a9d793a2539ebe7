// The layer has a C++ runtime of its own, so these serve it and nothing else in the process.
#include "tests/layer_faults/meter.h"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constinit spvguard::test::Meter meter;

struct alignas(std::max_align_t) Header {
  size_t size;
};

}  // namespace

__attribute__((visibility("default"))) spvguard::test::Meter* spvguard::test::spvguard_test_meter() { return &meter; }

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  auto* header = static_cast<Header*>(meter.grants() ? std::malloc(sizeof(Header) + size) : nullptr);
  if (header == nullptr) return nullptr;
  header->size = size;
  meter.count(static_cast<int64_t>(size));
  return header + 1;
}

void* operator new(size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  Header* header = static_cast<Header*>(memory) - 1;
  meter.count(-static_cast<int64_t>(header->size));
  std::free(header);
}

// A sanitizer's runtime would otherwise provide these.
void* operator new[](size_t size) { return operator new(size); }
void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t /*size*/) noexcept { operator delete(memory); }
