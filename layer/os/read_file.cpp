// Decides whether a file may be read, reads it, and decodes UTF-16 with utfcpp.
#include "layer/os/read_file.h"

#include <sys/stat.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "layer/os/file.h"
#include "layer/os/last_error.h"

namespace spvguard {
namespace {

ReadResult read_failure() { return {.error = last_error()}; }

ReadResult too_large(size_t max_bytes) {
  constexpr size_t kMiB = size_t{1} << 20;
  return {.error = "it is larger than " + (max_bytes % kMiB == 0 ? std::to_string(max_bytes / kMiB) + " MiB"
                                                                 : std::to_string(max_bytes) + " bytes")};
}

ReadResult read_to_end(const File& file, size_t max_bytes) {
  // One byte more than the limit shows that a pipe, or a file that has grown, is over it.
  std::optional<std::string> bytes = file.read(max_bytes == SIZE_MAX ? max_bytes : max_bytes + 1);
  if (!bytes) return read_failure();
  if (bytes->size() > max_bytes) return too_large(max_bytes);
  return {std::move(*bytes)};
}

bool is_null_device(const struct stat& about) {
  struct stat null {};
  return S_ISCHR(about.st_mode) && stat("/dev/null", &null) == 0 && about.st_rdev == null.st_rdev;
}

// Throws utf8::invalid_utf16 at half a surrogate pair.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto first = static_cast<unsigned char>(bytes[at]), second = static_cast<unsigned char>(bytes[at + 1]);
    units += static_cast<char16_t>(big_endian ? first << 8 | second : second << 8 | first);
  }
  return utf8::utf16to8(units);
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), true);
  return std::string(bytes.substr(utf8::starts_with_bom(bytes) ? sizeof utf8::bom : 0));
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

}  // namespace

ReadResult read_bytes(const std::filesystem::path& file, const ReadLimits& limits) {
  // Look before opening, because opening a pipe waits for its writer.
  struct stat about {};
  if (stat(file.c_str(), &about) != 0) {
    const bool missing = errno == ENOENT;
    return {.error = last_error(), .missing = missing};
  }
  if (S_ISDIR(about.st_mode)) return {.error = "it is a folder"};
  if (limits.regular_file_only && !S_ISREG(about.st_mode) && !is_null_device(about)) {
    return {.error = "it is not a regular file"};
  }
  const size_t max_bytes = std::min(limits.max_bytes, std::string().max_size() - 1);
  if (std::cmp_greater(about.st_size, max_bytes)) return too_large(max_bytes);

  return read_to_end(File(file.c_str(), OpenMode::Read), max_bytes);
}

ReadResult read_text_file(const std::filesystem::path& file, const ReadLimits& limits) {
  ReadResult bytes = read_bytes(file, limits);
  if (!bytes) return bytes;
  std::optional<std::string> text = decode_text(bytes.contents);
  if (!text) return {.error = std::string(kNotText)};
  return {std::move(*text)};
}

std::optional<std::string> decode_text(std::string_view bytes) {
  try {
    std::string text = with_plain_line_ends(to_utf8(bytes));
    if (text.find('\0') != std::string::npos) return std::nullopt;
    return text;
  } catch (const utf8::invalid_utf16&) {
    return std::nullopt;
  }
}

}  // namespace spvguard
