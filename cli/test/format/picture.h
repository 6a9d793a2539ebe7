// Pictures of 8-bit red, green, blue and alpha, as PNG files and as an image's texels.
#pragma once

#include <filesystem>

#include "cli/test/format/texels.h"

namespace spvguard::runner {

inline constexpr size_t kChannels = 4;

struct Picture {
  uint32_t width = 0, height = 0;
  std::vector<uint8_t> channels;  // Pixel by pixel, and row by row from the top.
};

bool names_a_picture(const std::filesystem::path& file);

// Both throw std::runtime_error, with the cause but not the file's name.
Picture decode_png(std::string_view bytes);
Bytes encode_png(const Picture& picture);

// Numbers are scaled and clamped, and no colour space is converted. One component is shown as grey.
Picture picture_of(const Format& format, uint32_t width, uint32_t height, std::string_view texels);
Bytes texels_of(const Picture& picture, const Format& format);

}  // namespace spvguard::runner
