// Numbers that tell apart the circumstances under which code was compiled.
#pragma once

#include <cstdint>
#include <span>

namespace spvguard::layer {

uint64_t mix(uint64_t digest, uint64_t value);

// Changes the bytes in a way that depends on the digest. Doing it twice restores them.
void scramble(std::span<uint8_t> bytes, uint64_t digest);

// Differs on each call, and in each process.
uint64_t make_nonce();

// Differs between builds of the layer, which may rewrite differently under one version number.
uint64_t build_digest();

}  // namespace spvguard::layer
