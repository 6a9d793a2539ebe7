// The buffers, images and other objects that a test gives its shaders.
#pragma once

#include <volk.h>

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "cli/test/format/texels.h"

namespace spvguard::runner {

// The first eight have the values of their VkDescriptorType.
enum class ResourceKind : uint8_t {
  Sampler,
  CombinedImageSampler,
  SampledImage,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  UniformBuffer,
  StorageBuffer,
  AccelerationStructure,
  Buffer,  // Reached by its address only.
  VertexBuffer,
  IndexBuffer,
  IndirectBuffer,
  ColorTarget,
  DepthTarget,
};

inline constexpr auto kResourceKindNames = std::to_array<std::string_view>(
    {"sampler", "combined_image_sampler", "sampled_image", "storage_image", "uniform_texel_buffer",
     "storage_texel_buffer", "uniform_buffer", "storage_buffer", "acceleration_structure", "buffer", "vertex_buffer",
     "index_buffer", "indirect_buffer", "color_target", "depth_target"});

// In the order of VkImageViewType.
inline constexpr auto kViewTypeNames =
    std::to_array<std::string_view>({"1d", "2d", "3d", "cube", "1d_array", "2d_array", "cube_array"});

inline constexpr size_t kMostResourceBytes = size_t{1} << 28;

// The set of a resource that has no `binding=`, and is bound by its name.
inline constexpr uint32_t kNoSet = UINT32_MAX;

// Values that go into a buffer.
struct Patch {
  size_t offset = 0;
  Values values;
};

struct Resource {
  ResourceKind kind = ResourceKind::Buffer;
  std::string name;
  Values data;
  size_t size = 0;  // In bytes. A buffer is zero after the end of `data`.
  Format format;
  std::shared_ptr<const Bytes> loaded;  // From a file, in place of `data`.
  std::vector<Patch> patches;           // They go on top of either.
  std::optional<uint32_t> count;        // Of the elements of its block's runtime array.
  std::set<ResourceKind> also_used_as;  // By the job's steps.

  uint32_t set = 0, binding = 0;
  bool null = false;
  bool is_inline = false;             // A uniform buffer's bytes are in the set, as an inline uniform block.
  std::optional<uint32_t> max_count;  // The layout's count, where the binding's count is variable.
  std::optional<uint32_t> range;      // The bytes that the descriptor covers, if not all.
  uint32_t location = 0;              // Of a vertex buffer.

  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  VkExtent3D extent{1, 1, 1};
  uint32_t layers = 1, levels = 1, samples = 1;
  uint32_t view_layers = 1, view_levels = 1;
  VkFilter filter = VK_FILTER_NEAREST;
  VkSamplerAddressMode address_mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  VkCompareOp depth_compare = VK_COMPARE_OP_ALWAYS;

  bool boxes = false;  // An acceleration structure holds boxes, or else triangles.

  bool has_descriptor() const { return kind <= ResourceKind::AccelerationStructure; }
  bool has_sampler() const { return kind <= ResourceKind::CombinedImageSampler; }
  bool is_target() const { return kind >= ResourceKind::ColorTarget; }
  bool is_image() const { return is_target() || (kind > ResourceKind::Sampler && kind <= ResourceKind::StorageImage); }
  bool is_texel_buffer() const {
    return kind == ResourceKind::UniformTexelBuffer || kind == ResourceKind::StorageTexelBuffer;
  }
  bool is_buffer() const { return !is_image() && !has_sampler() && kind != ResourceKind::AccelerationStructure; }
  bool can_be_read_back() const { return !null && !is_inline && (is_buffer() || (is_image() && samples == 1)); }

  // An image's texels lie level by level, then layer by layer, then in z, y, x order.
  VkExtent3D extent_of(uint32_t level) const;
  size_t offset_of(uint32_t level, uint32_t layer = 0) const;

  // What it holds before the shaders run. Buffer addresses are not known yet, so `add_addresses` fills them in later.
  Bytes initial_bytes() const;
  Resource without_contents() const;
};

Resource read_resource(ResourceKind kind, Directive& directive);

}  // namespace spvguard::runner
