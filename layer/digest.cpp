// Computes digests with XXH3.
#include "layer/digest.h"

#include <xxhash.h>

#include <atomic>
#include <chrono>

#include "layer/os/process.h"

namespace spvguard::layer {

uint64_t mix(uint64_t digest, uint64_t value) { return XXH3_64bits_withSeed(&value, sizeof value, digest); }

void scramble(std::span<uint8_t> bytes, uint64_t digest) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] ^= static_cast<uint8_t>(mix(digest, i));
}

uint64_t make_nonce() {
  static std::atomic<uint64_t> calls;
  const auto now = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return mix(mix(now, process_id()), ++calls);
}

uint64_t build_digest() {
  const std::string id = build_id();
  return XXH3_64bits(id.data(), id.size());
}

}  // namespace spvguard::layer
