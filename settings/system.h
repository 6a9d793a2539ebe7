// What the standard library offers too, but in a way that can end the program that the layer is in.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

namespace spvguard::settings {

// On failure errno says why. A closed pipe or a limit on file size raises no signal.
bool write_all(int descriptor, std::string_view bytes) noexcept;

// With `.` and `..`. libstdc++'s directory_iterator would terminate the program if it ran out of memory.
std::set<std::string> names_in(const std::filesystem::path& folder, std::error_code& error);

}  // namespace spvguard::settings
