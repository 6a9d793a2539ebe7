// Connections between processes of one user, through a socket in the file system. No call here raises a signal.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "layer/os/file.h"

namespace spvguard {

// Makes the socket, and a folder for it that only this user can enter. If that fails, the result is not open, and
// last_error() has the cause. The caller removes the socket's file.
File listen_at(const std::filesystem::path& path);

// Does not wait. The result is not open if nobody is there, or if it is another user.
File accept_from(const File& listener);

// If the process that listened has ended, this also removes the socket's file.
File connect_to(const std::filesystem::path& path);

// Returns when one of them has input or has been closed, or when the time is over.
void wait_for_input(std::span<const File* const> sockets, std::chrono::milliseconds limit);

// Some of what has arrived, without waiting. Nothing once the other end has closed.
std::optional<std::string> receive(const File& connection);

// Fails if the other end has closed, or takes nothing for two seconds.
bool send_all(const File& connection, std::string_view bytes);

}  // namespace spvguard
