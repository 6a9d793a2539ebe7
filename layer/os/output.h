// Opens the log, the report and the dumps.
//
// A profile may come from a stranger, so a path that it gives is restricted: it must be an ordinary name in an ordinary
// folder, and a file that is already there must be one that spvguard wrote.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "layer/os/file.h"

namespace spvguard {

// A path must lie in or under one of these folders. Null for a path that the user gave, which is not restricted.
using AllowedFolders = std::shared_ptr<const std::vector<std::filesystem::path>>;

enum class OutputKind : uint8_t { Log, Report, Dumps };

struct OpenedOutput {
  File file;
  std::string refusal;  // Why a profile may not write there. After any other failure, last_error() has the cause.
};

// Opens a log for appending, or a report for reading and writing. Creates the file if need be.
OpenedOutput open_output(const std::string& path, const AllowedFolders& allowed, OutputKind kind);

// Makes the folder, and writes the file so that no reader ever sees a part of it. Gives the cause of a failure, or an
// empty string.
std::string write_dump(const std::string& folder, const AllowedFolders& allowed, const std::string& name,
                       std::string_view bytes);

// Why `open_output` or `write_dump` would refuse the path now, or an empty string. It changes nothing on the disk.
std::string refusal_of(const std::string& path, const AllowedFolders& allowed, OutputKind kind);

}  // namespace spvguard
