#include "layer/digest.h"

#include <link.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <chrono>

namespace spvguard::layer {
namespace {

// The linker's build id is in the notes of the object that holds this very function.
int hash_own_notes(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments{object->dlpi_phdr, object->dlpi_phnum};
  const auto own_address = reinterpret_cast<uintptr_t>(&hash_own_notes) - object->dlpi_addr;
  const auto holds_us = [&](const auto& segment) {
    return segment.p_type == PT_LOAD && own_address - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_us)) return 0;
  auto& digest = *static_cast<uint64_t*>(result);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    digest = XXH3_64bits_withSeed(reinterpret_cast<const void*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz,
                                  digest);
  }
  return 1;
}

}  // namespace

uint64_t mix(uint64_t digest, uint64_t value) { return XXH3_64bits_withSeed(&value, sizeof value, digest); }

void scramble(std::span<uint8_t> bytes, uint64_t digest) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] ^= static_cast<uint8_t>(mix(digest, i));
}

uint64_t make_nonce() {
  static std::atomic<uint64_t> calls;
  const auto now = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return mix(mix(now, static_cast<uint64_t>(getpid())), ++calls);
}

uint64_t build_digest() {
  uint64_t digest = 0;
  dl_iterate_phdr(hash_own_notes, &digest);
  return digest;
}

}  // namespace spvguard::layer
