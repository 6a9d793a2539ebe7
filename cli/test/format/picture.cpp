// Calls libpng's simplified interface.
#include "cli/test/format/picture.h"

#include <png.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr size_t kMostPixels = size_t{1} << 26;

uint64_t bits_for(Type type, double number) {
  if (type == Type::F16) return half_bits(number);
  return type == Type::F32 ? std::bit_cast<uint32_t>(static_cast<float>(number)) : std::llround(number);
}

}  // namespace

bool names_a_picture(const std::filesystem::path& file) { return lower_case(file.extension().string()) == ".png"; }

Picture decode_png(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    throw std::runtime_error("it is a Git LFS pointer; run git lfs pull");
  png_image image{.version = PNG_IMAGE_VERSION};
  const auto failure = [&] { return std::runtime_error(std::string("it cannot be read as PNG: ") + image.message); };
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0) throw failure();
  if (uint64_t{image.width} * image.height > kMostPixels) {
    png_image_free(&image);
    throw std::runtime_error("a picture has at most " + std::to_string(kMostPixels) + " pixels");
  }
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // Or one of 16 bits would be taken as linear, and made brighter.
  Picture picture{image.width, image.height, std::vector<uint8_t>(kChannels * image.width * image.height)};
  if (png_image_finish_read(&image, nullptr, picture.channels.data(), 0, nullptr) == 0) throw failure();
  return picture;
}

Bytes encode_png(const Picture& picture) {
  png_image image{
      .version = PNG_IMAGE_VERSION, .width = picture.width, .height = picture.height, .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  Bytes bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.channels.data(), 0, nullptr) == 0)
    throw std::runtime_error(image.message);
  bytes.resize(size);
  return bytes;
}

Picture picture_of(const Format& format, uint32_t width, uint32_t height, std::string_view texels) {
  Picture picture{width, height};
  for (size_t pixel = 0; pixel < size_t{width} * height; ++pixel) {
    std::array<uint8_t, kChannels> colour{0, 0, 0, UINT8_MAX};
    bool has_nan = false;
    for (uint32_t channel = 0; channel < format.components; ++channel) {
      const double share = to_number(format.component, bits_at(texels, format.component)) / format.largest(channel);
      colour.at(channel) = static_cast<uint8_t>(std::lround((share > 0 ? std::min(share, 1.0) : 0) * UINT8_MAX));
      has_nan |= std::isnan(share);
      texels.remove_prefix(size_of(format.component));
    }
    if (format.components == 1) colour[1] = colour[2] = colour[0];
    if (has_nan) colour = {UINT8_MAX, 0, UINT8_MAX, UINT8_MAX};
    picture.channels.insert(picture.channels.end(), colour.begin(), colour.end());
  }
  return picture;
}

Bytes texels_of(const Picture& picture, const Format& format) {
  Bytes texels;
  for (size_t at = 0; at < picture.channels.size(); at += kChannels) {
    for (uint32_t channel = 0; channel < format.components; ++channel) {
      const uint64_t bits =
          bits_for(format.component, picture.channels[at + channel] * format.largest(channel) / UINT8_MAX);
      texels.append(reinterpret_cast<const char*>(&bits), size_of(format.component));
    }
  }
  return texels;
}

}  // namespace spvguard::runner
