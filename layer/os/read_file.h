// Reads a whole file, as bytes or as text. Every file that a user gives to the layer or the command comes through here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spvguard {

struct ReadLimits {
  size_t max_bytes = SIZE_MAX;
  // Refuses a pipe or a device, which could keep the caller waiting for ever. The null device still reads as empty.
  bool regular_file_only = false;
};

struct ReadResult {
  std::string contents;
  // Why the file was not read, without its name: "No such file or directory", "it is a folder". Empty on success.
  std::string error;
  bool missing = false;  // The error is that there is no such file.

  explicit operator bool() const { return error.empty(); }
};

// These two throw only std::bad_alloc.
ReadResult read_bytes(const std::filesystem::path& file, const ReadLimits& limits = {});
// `read_bytes`, then `decode_text`.
ReadResult read_text_file(const std::filesystem::path& file, const ReadLimits& limits = {});

// Turns a file's bytes into UTF-8 with \n line ends and no byte-order mark. The file is UTF-16 if it starts with that
// encoding's mark. Any other file is taken as UTF-8 and is not validated, so a Latin-1 byte in a comment is left for
// the parser to skip. Returns nothing for broken UTF-16, and for text with a NUL, such as UTF-16 without a mark.
std::optional<std::string> decode_text(std::string_view bytes);

// The error to show when `decode_text` returns nothing.
inline constexpr std::string_view kNotText = "it is not text in UTF-8, or in UTF-16 with a byte-order mark";

}  // namespace spvguard
