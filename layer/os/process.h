// Facts about this process and the libraries that it has loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spvguard {

// Never 0. A forked child has another id than its parent.
uint32_t process_id() noexcept;

// These two are empty if the system does not say.
std::vector<std::string> command_line();
std::string executable_path();

struct Descendant {
  uint32_t id = 0;
  uint32_t child = 0;  // The child of this process that it is, or descends from.
};

std::vector<Descendant> descendants_with_layer();

// Bytes that differ between any two builds of the library or program that this code is linked into.
std::string build_id();

// Whether the address lies in the layer's library, from this install or from any other.
bool is_in_layer_library(const void* address);

}  // namespace spvguard
