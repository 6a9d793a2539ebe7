// The layer's log.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "layer/os/output.h"

namespace spvguard::settings {

// In the order of the choices of `log`.
enum class Level : uint8_t { Off, Error, Warning, Info, Debug };

// Writes "spvguard: LEVEL: TEXT" as one printable line, whole even where threads and processes share the file.
class Logger {
 public:
  // An empty `file` means stderr. So does one that cannot be opened or is not allowed, after a warning.
  explicit Logger(Level level = Level::Warning, const std::string& file = {}, const AllowedFolders& allowed = {});

  // Check this before building a message that is costly.
  bool enabled(Level level) const { return level <= level_; }

  void write(Level level, std::string_view text) const noexcept;
  void error(std::string_view text) const noexcept { write(Level::Error, text); }
  void warning(std::string_view text) const noexcept { write(Level::Warning, text); }
  void info(std::string_view text) const noexcept { write(Level::Info, text); }
  void debug(std::string_view text) const noexcept { write(Level::Debug, text); }

  // Writes the text at any level but `off`, if the log is a file, and waits until it is on the disk.
  void write_to_disk(std::string_view text) const noexcept;

  // Writes the text unless `once` has already written it, from any logger in this process.
  void once(Level level, std::string_view text) const noexcept;

 private:
  void write_line(Level level, std::string_view text) const noexcept;

  Level level_;
  File file_;  // Not open if the log goes to stderr.
};

}  // namespace spvguard::settings
