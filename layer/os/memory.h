// Memory that is backed by a file, and memory that may not be readable.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace spvguard {

// Creates a file of zeros and maps it, so that what is written to the memory survives the process. The memory starts
// on a page boundary. Returns null on failure, with the cause in last_error().
void* map_new_file(const std::string& path, size_t size);
void unmap_file(void* memory, size_t size) noexcept;

// Maps zeros, at the same address in every run if that is free. Empty on failure. `unmap_file` releases them.
std::span<std::byte> map_at_usual_address(size_t size);

// Like memcpy for at most a page of bytes, but stops without a crash where the source runs into an unreadable page.
// Returns false if nothing could be copied.
bool copy_readable(void* target, const void* source, size_t size) noexcept;

}  // namespace spvguard
