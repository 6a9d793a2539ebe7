// Listing a folder, removing a file, and checking for free space.
#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>

namespace spvguard {

// Includes `.` and `..`. Use this in the layer: libstdc++'s directory_iterator ends the program if memory runs out.
std::set<std::string> names_in(const std::filesystem::path& folder, std::error_code& error);

// Text that changes when the file is written, replaced or removed.
std::string stamp_of(const std::filesystem::path& file);

// Ignores a failure, leaves last_error() as it was, and allocates no memory.
void remove_file(const std::string& path) noexcept;

// Tries to write a file of that size in a temporary folder. Returns a sentence for the user if it cannot, or else an
// empty string.
std::string lack_of_room(const std::string& folder, size_t bytes);

}  // namespace spvguard
