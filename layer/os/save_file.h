// Writes the files and makes the temporary folders of the command. Its paths come from the user, so unlike those of a
// profile they may lead anywhere.
#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace spvguard {

// Whether the path is a pipe, a device, or one of a process's open files such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

// Replaces the file atomically, so a failure leaves the old one as it was. Makes the parent folders, keeps the old
// file's permissions, and follows a symbolic link. A stream cannot be replaced, so it is appended to.
std::error_code save_file(const std::filesystem::path& path, std::string_view bytes);

// Makes a folder with a new name in `parent`, which only this user can enter.
std::filesystem::path make_private_folder(const std::filesystem::path& parent, std::error_code& error);

// Where files are kept in memory, so that a driver can import their pages. It may not exist.
inline constexpr const char* kSharedMemoryFolder = "/dev/shm";

}  // namespace spvguard
