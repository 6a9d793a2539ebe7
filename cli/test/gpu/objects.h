// Creates the Vulkan objects for a job's resources.
#pragma once

#include <vector>

#include "cli/test/gpu/device.h"

namespace spvguard::runner {

struct Object {
  const Resource* resource = nullptr;
  Buffer buffer;  // An image's texels pass through it, in and out.
  VkBufferView buffer_view = VK_NULL_HANDLE;
  VkImage image = VK_NULL_HANDLE;  // Always in the general layout.
  VkImageView image_view = VK_NULL_HANDLE;
  VkSampler sampler = VK_NULL_HANDLE;
  VkAccelerationStructureKHR structure = VK_NULL_HANDLE;
  VkDeviceAddress structure_address = 0;
};

using Objects = std::vector<Object>;

// One for each of the job's resources. Records the commands that fill them.
Objects make_objects(Device& device, const Job& job);

void write_patch(const Job& job, const Objects& objects, const Object& object, const Patch& patch);

// The same buffer or image, as a step binds it.
Object view_of(Device& device, const Object& whole, const Resource& view);

// Null if there is none.
const Object* find_object(const Objects& objects, ResourceKind kind);

// What it holds, once an image has been read back. Empty if it cannot be read.
Bytes contents_of(const Object& object);

// Puts the buffers' addresses into `bytes`, which were packed from `values`.
void add_addresses(const Job& job, const Objects& objects, const Values& values, char* bytes);

// Records the commands that copy every image into its buffer.
void read_images_back(const Device& device, const Objects& objects);

// Builds one instance of the geometry in `object`'s buffer.
void build_acceleration_structure(Device& device, Object& object);

}  // namespace spvguard::runner
