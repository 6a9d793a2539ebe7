// Digests: hashes of everything that decides how a shader is rewritten. The layer mixes one into the keys of an
// application's shader caches, so that code from a run with other settings is not reused.
#pragma once

#include <cstdint>
#include <span>

namespace spvguard::layer {

// Adds a value to a digest.
uint64_t mix(uint64_t digest, uint64_t value);

// XORs the bytes with a pattern made from the digest, so doing it twice restores them.
void scramble(std::span<uint8_t> bytes, uint64_t digest);

// A number that differs on each call and in each process.
uint64_t make_nonce();

// Differs between builds of the layer, since two builds with one version number may rewrite differently.
uint64_t build_digest();

}  // namespace spvguard::layer
