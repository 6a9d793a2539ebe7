// Parses a directive that declares a buffer, an image or another resource, and checks its options.
#include "cli/test/format/resource.h"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "cli/test/format/picture.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr uint32_t kLongestSide = 1U << 14;

// Each in the order of its Vulkan enumeration.
constexpr auto kFilters = std::to_array<std::string_view>({"nearest", "linear"});
constexpr auto kAddressModes =
    std::to_array<std::string_view>({"repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"});
constexpr auto kCompareOps = std::to_array<std::string_view>(
    {"never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"});
constexpr auto kGeometries = std::to_array<std::string_view>({"triangles", "boxes"});

void read_sampler(Directive& directive, Resource& resource) {
  resource.filter = directive.take_choice("filter", kFilters, resource.filter);
  resource.address_mode = directive.take_choice("address_mode", kAddressModes, resource.address_mode);
}

void read_format(Directive& directive, Resource& resource, bool is_picture) {
  if (resource.kind == ResourceKind::DepthTarget) {
    resource.format = format_named(directive, "d32f");
    return;
  }
  const bool holds_indices = resource.kind == ResourceKind::IndexBuffer;
  const char* usual = is_picture ? "rgba8" : resource.has_descriptor() || holds_indices ? "r32ui" : "rgba32f";
  resource.format = format_named(directive, directive.take_option("format").value_or(usual));
  if (resource.format.is_packed() && !resource.is_image()) directive.fail("only an image can have that format");
  if (holds_indices && resource.format.name != "r32ui" && resource.format.name != "r16ui")
    directive.fail("indices are r16ui or r32ui");
}

Bytes contents_for(const std::filesystem::path& file, Bytes bytes, Resource& resource) {
  if (!resource.is_image()) return bytes;
  if (!names_a_picture(file)) return unpack(resource.format, std::move(bytes));
  const Picture picture = decode_png(bytes);
  resource.extent = {picture.width, picture.height, 1};
  return texels_of(picture, resource.format);
}

// Each case reads its file's shared directives again, and all cases are kept, so they share the bytes.
void load_file(Directive& directive, const std::string& name, Resource& resource) {
  struct Loaded {
    std::weak_ptr<const Bytes> bytes;
    VkExtent3D extent;
  };
  static std::map<std::string, Loaded> known;
  if (directive.has_values()) directive.fail("give either file= or values; 'write' changes a part of a buffer");
  const std::filesystem::path file = directive.folder() / Directive::portable_path(name);
  Loaded& loaded = known[file.string() + '\n' + directive.text()];
  resource.loaded = loaded.bytes.lock();
  try {
    if (!resource.loaded) {
      ReadResult read = read_bytes(file, {.max_bytes = kMostResourceBytes, .regular_file_only = true});
      if (!read || read.contents.empty()) throw std::runtime_error(read ? "it is empty" : read.error);
      resource.loaded = std::make_shared<const Bytes>(contents_for(file, std::move(read.contents), resource));
      loaded = {resource.loaded, resource.extent};
    }
  } catch (const std::runtime_error& error) {
    directive.fail(file.string() + ": " + error.what());
  }
  resource.extent = loaded.extent;
}

size_t given_bytes(const Resource& resource) {
  return resource.loaded ? resource.loaded->size() : size_of(resource.data);
}

void read_descriptor(Directive& directive, Resource& resource) {
  const std::optional<uint32_t> binding = directive.take_number("binding");
  const std::optional<uint32_t> set = directive.take_number("set");
  if (!binding && (set || directive.version() == 1)) directive.fail("'" + directive.keyword() + "' needs binding=N");
  if (set >= 32U) directive.fail("no device has set " + std::to_string(set.value_or(0)));
  resource.binding = binding.value_or(directive.line());
  resource.set = binding ? set.value_or(0) : kNoSet;
  resource.max_count = directive.take_number("max_count", 1);
  if (directive.has_words() && resource.kind != ResourceKind::Sampler) {
    std::vector<std::string_view> words{"null"};
    if (resource.kind == ResourceKind::UniformBuffer) words.emplace_back("inline");
    resource.is_inline = directive.choose("word", directive.take_word("null"), words) == 1;
    resource.null = !resource.is_inline;
  }
}

void read_extent(Directive& directive, Resource& image, size_t dimensions) {
  const std::optional<std::string> size = directive.take_option("size");
  if (!size) return;
  const std::vector<std::string> sides = split(*size, "x");
  if (sides.size() != dimensions) {
    directive.fail("this image's size has " + std::to_string(dimensions) + " numbers, joined by 'x'");
  }
  const std::array fields{&image.extent.width, &image.extent.height, &image.extent.depth};
  for (size_t i = 0; i < dimensions; ++i) {
    *fields[i] = directive.number(sides[i], 1);
    if (*fields[i] > kLongestSide) directive.fail("a side is at most " + std::to_string(kLongestSide));
  }
}

void read_image_shape(Directive& directive, Resource& image) {
  image.view_type = directive.take_choice("dim", kViewTypeNames, VK_IMAGE_VIEW_TYPE_2D);
  const std::string_view dim = kViewTypeNames[image.view_type];
  const bool cube = dim.starts_with("cube");
  read_extent(directive, image, cube ? 2 : static_cast<size_t>(dim.front() - '0'));

  const uint32_t faces = cube ? 6 : 1;
  image.layers = directive.take_number("layers", 1).value_or(faces);
  image.levels = directive.take_number("levels", 1).value_or(1);
  image.samples = directive.take_number("samples", 1).value_or(1);
  image.view_layers = directive.take_number("view_layers", 1).value_or(image.layers);
  image.view_levels = directive.take_number("view_levels", 1).value_or(image.levels);

  const auto [width, height, depth] = image.extent;
  if (image.layers > kLongestSide) directive.fail("too many layers");
  if (image.levels > static_cast<uint32_t>(std::bit_width(std::max({width, height, depth})))) {
    directive.fail("an image of this size cannot have " + std::to_string(image.levels) + " levels");
  }
  if (image.view_layers > image.layers || image.view_levels > image.levels) {
    directive.fail("the view is larger than the image");
  }
  if (cube && (width != height || image.view_layers % 6 != 0)) directive.fail("a cube is square, with 6 layers each");
  if ((!dim.ends_with("array") && image.view_layers != faces) || (dim == "3d" && image.layers != 1)) {
    directive.fail("dim=" + std::string(dim) + " is not an array, and cannot have these layers");
  }
  if (!std::has_single_bit(image.samples) || image.samples > 64) directive.fail("samples is a power of two up to 64");
  if (image.samples > 1 &&
      (!dim.starts_with("2d") || image.levels > 1 || image.format.name == "d32f" || image.format.is_packed())) {
    directive.fail("only a 2d or 2d_array colour image with one level and no packed format can have samples");
  }
}

void size_image(const Directive& directive, Resource& image) {
  const size_t given = given_bytes(image), texel = image.format.texel_size();
  image.size = image.offset_of(image.levels);
  if (given == 0 || given == texel) return;
  if (image.samples > 1) directive.fail("a multisampled image takes one texel, which fills it");
  if (given != image.size) {
    directive.fail("the values take " + std::to_string(given) + " bytes; give one texel (" + std::to_string(texel) +
                   ") or all of them (" + std::to_string(image.size) + ")");
  }
}

void size_buffer(Directive& directive, Resource& buffer) {
  const size_t given = given_bytes(buffer);
  buffer.size = directive.take_number("size", 1).value_or(given);
  if (buffer.size < given) directive.fail("the values take " + std::to_string(given) + " bytes, more than the size");
  if (directive.version() > 1) buffer.count = directive.take_number("count", 1);
  if (buffer.size == 0 && !buffer.null && directive.version() == 1)
    directive.fail("a buffer needs values after a colon, or size=BYTES");
  if (!buffer.has_descriptor()) return;
  buffer.range = directive.take_number("range", 1);
  if (buffer.size != 0 && buffer.range > buffer.size) directive.fail("the range is larger than the buffer");
  if (buffer.is_texel_buffer() && buffer.range.value_or(buffer.size) % buffer.format.texel_size() != 0) {
    directive.fail("a texel buffer holds whole texels");
  }
}

void read_geometry(Directive& directive, Resource& structure) {
  structure.boxes = directive.take_choice("geometry", kGeometries, 0) == 1;
  structure.data = read_inputs(directive, Type::F32);
  structure.size = size_of(structure.data);
  if (!structure.null && (structure.size == 0 || structure.size % (sizeof(float) * (structure.boxes ? 6 : 9)) != 0)) {
    directive.fail("give 9 numbers for each triangle, or 6 for each box");
  }
}

}  // namespace

VkExtent3D Resource::extent_of(uint32_t level) const {
  const auto shrink = [&](uint32_t side) { return std::max(side >> level, 1U); };
  return {shrink(extent.width), shrink(extent.height), shrink(extent.depth)};
}

size_t Resource::offset_of(uint32_t level, uint32_t layer) const {
  size_t texels = 0;
  for (uint32_t i = 0; i <= level; ++i) {
    const auto [width, height, depth] = extent_of(i);
    texels += size_t{width} * height * depth * (i < level ? layers : layer);
  }
  return texels * format.texel_size();
}

Bytes Resource::initial_bytes() const {
  Bytes bytes = loaded ? *loaded : to_bytes(data);
  while (is_image() && !bytes.empty() && bytes.size() < size) bytes += bytes;
  bytes.resize(size);
  for (const Patch& patch : patches) bytes.replace(patch.offset, size_of(patch.values), to_bytes(patch.values));
  return bytes;
}

Resource Resource::without_contents() const {
  Resource view = *this;
  view.data = Values();
  view.patches = std::vector<Patch>();
  return view;
}

Resource read_resource(ResourceKind kind, Directive& directive) {
  Resource resource{kind, directive.take_word("a name")};
  const bool has_steps = directive.version() > 1;
  const std::string file =
      has_steps && (resource.is_image() || resource.is_buffer()) ? directive.take_option("file").value_or("") : "";
  if (has_steps && resource.name.find_first_of(".[,") != std::string::npos)
    directive.fail("a name has no '.', '[' or ','");
  if (resource.has_descriptor()) read_descriptor(directive, resource);
  if (resource.has_sampler() || (has_steps && resource.is_image())) read_sampler(directive, resource);
  if (resource.is_image() || resource.is_texel_buffer() || kind == ResourceKind::VertexBuffer ||
      kind == ResourceKind::IndexBuffer) {
    read_format(directive, resource, names_a_picture(file));
  }
  if (!file.empty()) load_file(directive, file, resource);
  if (kind == ResourceKind::VertexBuffer) resource.location = directive.take_number("location").value_or(0);
  if (kind == ResourceKind::DepthTarget) {
    resource.depth_compare = directive.take_choice("compare", kCompareOps, resource.depth_compare);
  }

  if (kind == ResourceKind::AccelerationStructure) {
    read_geometry(directive, resource);
  } else if (resource.is_image()) {
    resource.is_target() ? read_extent(directive, resource, 2) : read_image_shape(directive, resource);
    resource.data = read_inputs(directive, resource.format.component);
    size_image(directive, resource);
  } else if (resource.is_buffer()) {
    resource.data = read_inputs(directive, resource.format.component);
    size_buffer(directive, resource);
  }
  if (resource.size > kMostResourceBytes)
    directive.fail("a resource holds at most " + std::to_string(kMostResourceBytes) + " bytes");
  return resource;
}

}  // namespace spvguard::runner
