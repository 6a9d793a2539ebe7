// A reference is read when it is compared, so that one which is missing fails its case and can be made by --update.
#include "cli/test/references.h"

#include <algorithm>

#include "cli/test/format/picture.h"
#include "layer/os/read_file.h"
#include "layer/os/save_file.h"

namespace spvguard::runner {
namespace {

namespace fs = std::filesystem;

// An image's bytes end with its level and layer.
std::string_view actual_bytes(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents) {
  const Resource& resource = job.resources[expected.resource];
  const auto [width, height, depth] = resource.extent_of(expected.level);
  const size_t size =
      resource.is_image() ? size_t{width} * height * depth * resource.format.texel_size() : resource.size;
  return std::string_view(contents[expected.result]).substr(expected.offset, size);
}

Picture actual_picture(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents) {
  const Resource& image = job.resources[expected.resource];
  const VkExtent3D extent = image.extent_of(expected.level);
  return picture_of(image.format, extent.width, extent.height * extent.depth, actual_bytes(expected, job, contents));
}

Bytes read_reference(const fs::path& file) {
  ReadResult read = read_bytes(file, {.max_bytes = kMostResourceBytes, .regular_file_only = true});
  if (!read) throw std::runtime_error(read.missing ? "there is no such file; --update makes it" : read.error);
  return std::move(read.contents);
}

bool have_one_size(const Picture& one, const Picture& other) {
  return one.width == other.width && one.height == other.height;
}

int distance_at(const Picture& one, const Picture& other, size_t pixel) {
  int most = 0;
  for (size_t at = pixel * kChannels; at < (pixel + 1) * kChannels; ++at)
    most = std::max(most, std::abs(one.channels[at] - other.channels[at]));
  return most;
}

std::string picture_difference(const ExpectedFile& expected, const Picture& actual, const Picture& reference) {
  const auto size = [](const Picture& one) { return std::to_string(one.width) + "x" + std::to_string(one.height); };
  if (!have_one_size(actual, reference)) return "the image is " + size(actual) + ", and the picture " + size(reference);
  const size_t pixels = actual.channels.size() / kChannels;
  size_t wrong = 0, worst = 0;
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    const int distance = distance_at(actual, reference, pixel);
    wrong += distance > expected.tolerance.absolute ? 1 : 0;
    if (distance > distance_at(actual, reference, worst)) worst = pixel;
  }
  if (wrong <= expected.outliers) return {};
  return std::to_string(wrong) + " of " + std::to_string(pixels) + " pixels differ, by up to " +
         std::to_string(distance_at(actual, reference, worst)) + " at x " + std::to_string(worst % actual.width) +
         ", y " + std::to_string(worst / actual.width);
}

std::string byte_difference(const ExpectedFile& expected, std::string_view actual, std::string_view reference) {
  if (actual.size() != reference.size())
    return "the resource has " + std::to_string(actual.size()) + " bytes, and the file " +
           std::to_string(reference.size());
  if (actual == reference) return {};
  const size_t size = size_of(expected.type);
  size_t wrong = 0;
  std::string first;
  Value wanted{expected.type, {0}};
  for (size_t at = 0; at < actual.size(); at += size) {
    const uint64_t found = bits_at(actual.substr(at), expected.type);
    wanted.choices[0] = bits_at(reference.substr(at), expected.type);
    if (allows(wanted, found, expected.tolerance) || wrong++ != 0) continue;
    first =
        "at byte " + std::to_string(at) + " it has " + to_text(expected.type, found) + ", expected " + to_text(wanted);
  }
  return wrong == 0
             ? ""
             : std::to_string(wrong) + " of " + std::to_string(actual.size() / size) + " values differ; " + first;
}

// A pixel that is too far off is red. The others are the reference in dark grey.
Picture difference_picture(const ExpectedFile& expected, const Picture& actual, Picture reference) {
  for (size_t pixel = 0; pixel < actual.channels.size() / kChannels; ++pixel) {
    uint8_t* colour = &reference.channels[pixel * kChannels];
    const auto grey = static_cast<uint8_t>((colour[0] + colour[1] + colour[2]) / 9);
    const bool is_wrong = distance_at(actual, reference, pixel) > expected.tolerance.absolute;
    std::ranges::copy(is_wrong ? std::array<uint8_t, kChannels>{255, 0, 0, 255}
                               : std::array<uint8_t, kChannels>{grey, grey, grey, 255},
                      colour);
  }
  return reference;
}

std::string save(const fs::path& file, std::string_view bytes) {
  if (const std::error_code error = save_file(file, bytes))
    throw std::system_error(error, "cannot write " + file.string());
  return file;
}

}  // namespace

std::string difference_from(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents) {
  const Resource& resource = job.resources[expected.resource];
  std::string difference;
  try {
    Bytes reference = read_reference(expected.file);
    difference = names_a_picture(expected.file)
                     ? picture_difference(expected, actual_picture(expected, job, contents), decode_png(reference))
                     : byte_difference(expected, actual_bytes(expected, job, contents),
                                       unpack(resource.format, std::move(reference)));
  } catch (const std::runtime_error& error) {
    difference = error.what();
  }
  return difference.empty()
             ? ""
             : "'" + resource.name + "' against " + expected.file.lexically_normal().string() + ": " + difference;
}

std::vector<std::string> save_pictures(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents,
                                       const std::string& stem) {
  if (!names_a_picture(expected.file)) return {};
  const Picture actual = actual_picture(expected, job, contents);
  std::vector<std::string> files{save(stem + ".actual.png", encode_png(actual))};
  Picture reference;
  try {
    reference = decode_png(read_reference(expected.file));
  } catch (const std::runtime_error&) {
    return files;
  }
  if (have_one_size(actual, reference))
    files.push_back(save(stem + ".diff.png", encode_png(difference_picture(expected, actual, reference))));
  return files;
}

void update_reference(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents) {
  save(expected.file, names_a_picture(expected.file) ? encode_png(actual_picture(expected, job, contents))
                                                     : pack(job.resources[expected.resource].format,
                                                            Bytes(actual_bytes(expected, job, contents))));
}

}  // namespace spvguard::runner
