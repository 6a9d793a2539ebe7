// Creates buffers, images and samplers, fills them, and copies images back afterwards.
#include "cli/test/gpu/objects.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace spvguard::runner {
namespace {

VkImageAspectFlags aspect_of(const Resource& image) {
  return image.format.vulkan == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkImageSubresourceRange whole(const Resource& image) { return {aspect_of(image), 0, image.levels, 0, image.layers}; }

VkBufferUsageFlags buffer_usage(ResourceKind kind) {
  switch (kind) {
    case ResourceKind::UniformTexelBuffer: return VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
    case ResourceKind::StorageTexelBuffer: return VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    case ResourceKind::UniformBuffer: return VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    case ResourceKind::StorageBuffer:
    case ResourceKind::Buffer: return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    case ResourceKind::VertexBuffer: return VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
    case ResourceKind::IndexBuffer: return VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
    case ResourceKind::IndirectBuffer: return VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
    case ResourceKind::AccelerationStructure:
      return VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
    default: return VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  }
}

VkImageUsageFlags image_usage(ResourceKind kind) {
  switch (kind) {
    case ResourceKind::StorageImage: return VK_IMAGE_USAGE_STORAGE_BIT;
    case ResourceKind::ColorTarget: return VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    case ResourceKind::DepthTarget: return VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    default: return VK_IMAGE_USAGE_SAMPLED_BIT;
  }
}

VkImageType image_type(VkImageViewType view) {
  if (view == VK_IMAGE_VIEW_TYPE_1D || view == VK_IMAGE_VIEW_TYPE_1D_ARRAY) return VK_IMAGE_TYPE_1D;
  return view == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

VkFlags usage_of(const Resource& resource, VkFlags (*of_kind)(ResourceKind)) {
  VkFlags usage = of_kind(resource.kind);
  for (const ResourceKind kind : resource.also_used_as) usage |= of_kind(kind);
  return usage;
}

[[noreturn]] void unsupported(const Resource& resource) {
  throw Unsupported(std::string(kResourceKindNames[static_cast<size_t>(resource.kind)]) + " '" + resource.name +
                    "' in format " + std::string(resource.format.name) +
                    (resource.samples > 1 ? " with " + std::to_string(resource.samples) + " samples" : ""));
}

void require_support(const Device& device, const Resource& image, const VkImageCreateInfo& info) {
  VkImageFormatProperties limits{};
  const VkResult result = vkGetPhysicalDeviceImageFormatProperties(device.physical(), info.format, info.imageType,
                                                                   info.tiling, info.usage, info.flags, &limits);
  if (result != VK_SUCCESS || (limits.sampleCounts & image.samples) == 0 || image.layers > limits.maxArrayLayers ||
      image.levels > limits.maxMipLevels || image.extent.width > limits.maxExtent.width ||
      image.extent.height > limits.maxExtent.height || image.extent.depth > limits.maxExtent.depth) {
    unsupported(image);
  }
}

void make_image(Device& device, Object& object) {
  const Resource& image = *object.resource;
  const bool cube = image.view_type == VK_IMAGE_VIEW_TYPE_CUBE || image.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
      .imageType = image_type(image.view_type),
      .format = image.format.vulkan,
      .extent = image.extent,
      .mipLevels = image.levels,
      .arrayLayers = image.layers,
      .samples = static_cast<VkSampleCountFlagBits>(image.samples),
      .usage = usage_of(image, image_usage) | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  require_support(device, image, info);
  object.image = device.create("an image", vkCreateImage, vkDestroyImage, info);
  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device.handle(), object.image, &requirements);
  check(vkBindImageMemory(device.handle(), object.image, device.allocate(requirements, 0), 0), "vkBindImageMemory");
  object.image_view =
      device.create("an image view", vkCreateImageView, vkDestroyImageView,
                    {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                     .image = object.image,
                     .viewType = image.view_type,
                     .format = info.format,
                     .subresourceRange = {aspect_of(image), 0, image.view_levels, 0, image.view_layers}});
}

std::vector<VkBufferImageCopy> regions_of(const Resource& image) {
  std::vector<VkBufferImageCopy> regions(image.levels);
  for (uint32_t level = 0; level < image.levels; ++level) {
    regions[level] = {.bufferOffset = image.format.stored_size(image.offset_of(level)),
                      .imageSubresource = {aspect_of(image), level, 0, image.layers},
                      .imageExtent = image.extent_of(level)};
  }
  return regions;
}

VkClearColorValue first_texel(const Object& object) {
  const Format& format = object.resource->format;
  const size_t size = size_of(format.component);
  VkClearColorValue color{};
  for (size_t i = 0; i < format.components; ++i) {
    const uint64_t bits = bits_at({object.buffer.bytes + i * size, size}, format.component);
    const double number = to_number(format.component, bits) / (format.normalized ? format.largest(0) : 1);
    const bool floating = format.normalized || is_float(format.component);
    color.uint32[i] = floating ? std::bit_cast<uint32_t>(static_cast<float>(number)) : static_cast<uint32_t>(bits);
  }
  return color;
}

void fill_image(const Device& device, const Object& object) {
  const Resource& image = *object.resource;
  const VkImageMemoryBarrier to_general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .image = object.image,
                                        .subresourceRange = whole(image)};
  vkCmdPipelineBarrier(device.commands(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                       nullptr, 0, nullptr, 1, &to_general);
  // Nothing can be copied into a multisampled image.
  if (image.samples > 1) {
    const VkClearColorValue color = first_texel(object);
    vkCmdClearColorImage(device.commands(), object.image, VK_IMAGE_LAYOUT_GENERAL, &color, 1,
                         &to_general.subresourceRange);
  } else {
    vkCmdCopyBufferToImage(device.commands(), object.buffer.handle, object.image, VK_IMAGE_LAYOUT_GENERAL, image.levels,
                           regions_of(image).data());
  }
}

void require_buffer_format(const Device& device, const Resource& buffer) {
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(device.physical(), buffer.format.vulkan, &properties);
  VkFormatFeatureFlags needed = VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT;
  if (buffer.kind == ResourceKind::UniformTexelBuffer) needed = VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
  if (buffer.kind == ResourceKind::StorageTexelBuffer) needed = VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
  if ((properties.bufferFeatures & needed) == 0) unsupported(buffer);
}

VkSampler make_sampler(Device& device, const Resource& resource) {
  return device.create("a sampler", vkCreateSampler, vkDestroySampler,
                       {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                        .magFilter = resource.filter,
                        .minFilter = resource.filter,
                        .addressModeU = resource.address_mode,
                        .addressModeV = resource.address_mode,
                        .addressModeW = resource.address_mode,
                        .maxLod = VK_LOD_CLAMP_NONE});
}

// What depends on how it is bound.
void add_views(Device& device, Object& object) {
  const Resource& resource = *object.resource;
  if (resource.has_sampler()) object.sampler = make_sampler(device, resource);
  if (resource.null) return;
  if (resource.is_texel_buffer() || resource.kind == ResourceKind::VertexBuffer)
    require_buffer_format(device, resource);
  if (!resource.is_texel_buffer()) return;
  object.buffer_view = device.create("a buffer view", vkCreateBufferView, vkDestroyBufferView,
                                     {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                      .buffer = object.buffer.handle,
                                      .format = resource.format.vulkan,
                                      .range = resource.range.value_or(resource.size)});
}

Object make_object(Device& device, const Resource& resource) {
  Object object{&resource};
  const bool has_memory = !resource.null && resource.kind != ResourceKind::Sampler;
  if (has_memory) {
    object.buffer = device.make_buffer(resource.size, usage_of(resource, buffer_usage));
    pack(resource.format, resource.initial_bytes()).copy(object.buffer.bytes, resource.size);
  }
  add_views(device, object);
  if (!has_memory) return object;
  if (resource.is_image()) {
    make_image(device, object);
    fill_image(device, object);
  } else if (resource.kind == ResourceKind::AccelerationStructure) {
    build_acceleration_structure(device, object);
  }
  return object;
}

}  // namespace

Objects make_objects(Device& device, const Job& job) {
  Objects objects;
  for (const Resource& resource : job.resources) objects.push_back(make_object(device, resource));
  for (const Object& object : objects) {
    if (object.buffer.bytes != nullptr) add_addresses(job, objects, object.resource->data, object.buffer.bytes);
    for (const Patch& patch : object.resource->patches) write_patch(job, objects, object, patch);
  }
  return objects;
}

void write_patch(const Job& job, const Objects& objects, const Object& object, const Patch& patch) {
  const Bytes bytes = to_bytes(patch.values);
  bytes.copy(object.buffer.bytes + patch.offset, bytes.size());
  add_addresses(job, objects, patch.values, object.buffer.bytes + patch.offset);
}

Object view_of(Device& device, const Object& whole, const Resource& view) {
  Object object = whole;
  object.resource = &view;
  add_views(device, object);
  return object;
}

const Object* find_object(const Objects& objects, ResourceKind kind) {
  const auto found = std::ranges::find(objects, kind, [](const Object& object) { return object.resource->kind; });
  return found != objects.end() ? &*found : nullptr;
}

Bytes contents_of(const Object& object) {
  const Resource& resource = *object.resource;
  if (!resource.can_be_read_back()) return {};
  return unpack(resource.format, Bytes(object.buffer.bytes, resource.format.stored_size(resource.size)));
}

void add_addresses(const Job& job, const Objects& objects, const Values& values, char* bytes) {
  for (const Value& value : values) {
    if (!value.address_of.empty()) {
      const VkDeviceAddress address = objects[*job.find(value.address_of)].buffer.address + value.choices.front();
      std::memcpy(bytes, &address, sizeof address);
    }
    bytes += size_of(value.type);
  }
}

void read_images_back(const Device& device, const Objects& objects) {
  for (const Object& object : objects) {
    const Resource& image = *object.resource;
    if (!image.is_image() || !image.can_be_read_back()) continue;
    vkCmdCopyImageToBuffer(device.commands(), object.image, VK_IMAGE_LAYOUT_GENERAL, object.buffer.handle, image.levels,
                           regions_of(image).data());
  }
}

}  // namespace spvguard::runner
