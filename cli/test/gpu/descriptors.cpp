// Binds a job's resources through descriptor sets or a descriptor buffer.
#include "cli/test/gpu/descriptors.h"

#include <algorithm>
#include <map>

namespace spvguard::runner {
namespace {

// The elements of each binding.
using Set = std::map<uint32_t, std::vector<const Object*>>;

std::vector<Set> group_into_sets(const Objects& objects) {
  std::vector<Set> sets;
  for (const Object& object : objects) {
    const Resource& resource = *object.resource;
    if (!resource.has_descriptor()) continue;
    if (sets.size() <= resource.set) sets.resize(resource.set + 1);
    sets[resource.set][resource.binding].push_back(&object);
  }
  return sets;
}

VkDescriptorType type_of(const Object& object) {
  if (object.resource->is_inline) return VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const ResourceKind kind = object.resource->kind;
  return kind == ResourceKind::AccelerationStructure ? VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR
                                                     : static_cast<VkDescriptorType>(kind);
}

// Vulkan counts an inline block in bytes.
uint32_t descriptors_in(const Object& object) {
  return object.resource->is_inline ? static_cast<uint32_t>(object.resource->size) : 1;
}

VkPipelineBindPoint bind_point_of(const Job& job) {
  if (job.kind == PipelineKind::Rays) return VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
  return job.draws() ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
}

VkDeviceSize range_of(const Object& object) {
  return object.resource->null ? VK_WHOLE_SIZE : object.resource->range.value_or(object.resource->size);
}

// Only a set's last binding can have a variable count.
std::optional<uint32_t> max_count_of(const Set& set) {
  return set.empty() ? std::nullopt : set.rbegin()->second.front()->resource->max_count;
}

std::vector<VkDescriptorSetLayoutBinding> bindings_of(const Set& set) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const auto& [binding, elements] : set) {
    const Object& first = *elements.front();
    bindings.push_back({binding, type_of(first), count_of(elements) * descriptors_in(first), VK_SHADER_STAGE_ALL});
  }
  if (const std::optional<uint32_t> most = max_count_of(set)) bindings.back().descriptorCount = *most;
  return bindings;
}

VkDescriptorSetLayout make_set_layout(Device& device, const Job& job, const Set& set) {
  const std::vector<VkDescriptorSetLayoutBinding> bindings = bindings_of(set);
  std::vector<VkDescriptorBindingFlags> flags(bindings.size());
  const VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count_of(flags), flags.data()};
  VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                       count_of(bindings), bindings.data()};
  if (job.uses_descriptor_buffers()) info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  if (max_count_of(set)) {
    flags.back() = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    info.pNext = &flags_info;
  }
  return device.create("a descriptor set layout", vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, info);
}

VkDescriptorSet allocate_set(Device& device, const Set& set, VkDescriptorSetLayout layout) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto& binding : bindings_of(set)) sizes.push_back({binding.descriptorType, binding.descriptorCount});
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr,
      static_cast<uint32_t>(
          std::ranges::count(sizes, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, &VkDescriptorPoolSize::type))};
  const void* chain = blocks.maxInlineUniformBlockBindings != 0 ? &blocks : nullptr;
  VkDescriptorPool pool =
      device.create("a descriptor pool", vkCreateDescriptorPool, vkDestroyDescriptorPool,
                    {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, chain, 0, 1, count_of(sizes), sizes.data()});
  const uint32_t last_count = count_of(set.rbegin()->second);
  const VkDescriptorSetVariableDescriptorCountAllocateInfo variable{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &last_count};
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         max_count_of(set) ? &variable : nullptr, pool, 1, &layout};
  VkDescriptorSet handle = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device.handle(), &info, &handle), "vkAllocateDescriptorSets");
  return handle;
}

void write_to_set(const Device& device, VkDescriptorSet set, uint32_t element, const Object& object) {
  const VkDescriptorImageInfo image{object.sampler, object.image_view, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorBufferInfo buffer{object.buffer.handle, 0, range_of(object)};
  const VkWriteDescriptorSetAccelerationStructureKHR structure{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1, &object.structure};
  const VkWriteDescriptorSetInlineUniformBlock block{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                     nullptr, descriptors_in(object), object.buffer.bytes};
  const void* chain = object.resource->is_inline ? &block : nullptr;
  const VkWriteDescriptorSet write{
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .pNext = object.resource->kind == ResourceKind::AccelerationStructure ? &structure : chain,
      .dstSet = set,
      .dstBinding = object.resource->binding,
      .dstArrayElement = element,
      .descriptorCount = descriptors_in(object),
      .descriptorType = type_of(object),
      .pImageInfo = &image,
      .pBufferInfo = &buffer,
      .pTexelBufferView = &object.buffer_view};
  vkUpdateDescriptorSets(device.handle(), 1, &write, 0, nullptr);
}

void bind_sets(Device& device, const Job& job, const std::vector<Set>& sets, const Layout& layout) {
  for (uint32_t number = 0; number < sets.size(); ++number) {
    if (sets[number].empty()) continue;
    VkDescriptorSet set = allocate_set(device, sets[number], layout.sets[number]);
    for (const auto& [binding, elements] : sets[number]) {
      for (uint32_t i = 0; i < elements.size(); ++i) write_to_set(device, set, i, *elements[i]);
    }
    vkCmdBindDescriptorSets(device.commands(), bind_point_of(job), layout.pipeline, number, 1, &set, 0, nullptr);
  }
}

size_t descriptor_size(const VkPhysicalDeviceDescriptorBufferPropertiesEXT& p, const Job& job, ResourceKind kind) {
  const bool robust = std::ranges::count(job.requirements, "robustBufferAccess") != 0;
  const std::array sizes{p.samplerDescriptorSize,
                         p.combinedImageSamplerDescriptorSize,
                         p.sampledImageDescriptorSize,
                         p.storageImageDescriptorSize,
                         robust ? p.robustUniformTexelBufferDescriptorSize : p.uniformTexelBufferDescriptorSize,
                         robust ? p.robustStorageTexelBufferDescriptorSize : p.storageTexelBufferDescriptorSize,
                         robust ? p.robustUniformBufferDescriptorSize : p.uniformBufferDescriptorSize,
                         robust ? p.robustStorageBufferDescriptorSize : p.storageBufferDescriptorSize,
                         p.accelerationStructureDescriptorSize};
  return sizes[static_cast<size_t>(kind)];
}

void write_to_buffer(const Device& device, const Object& object, size_t size, char* destination) {
  const Resource& resource = *object.resource;
  const VkDescriptorImageInfo image{object.sampler, object.image_view, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorAddressInfoEXT buffer{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr, object.buffer.address,
                                          range_of(object), resource.format.vulkan};
  VkDescriptorGetInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, nullptr, type_of(object)};
  // `data` is a union, so pSampledImage serves for every kind of image, and pStorageBuffer for every kind of buffer.
  if (resource.kind == ResourceKind::Sampler) {
    info.data.pSampler = &object.sampler;
  } else if (resource.kind == ResourceKind::AccelerationStructure) {
    info.data.accelerationStructure = object.structure_address;
  } else if (resource.is_image()) {
    info.data.pSampledImage = resource.null && !resource.has_sampler() ? nullptr : &image;
  } else {
    info.data.pStorageBuffer = resource.null ? nullptr : &buffer;
  }
  vkGetDescriptorEXT(device.handle(), &info, size, destination);
}

void bind_descriptor_buffer(Device& device, const Job& job, const std::vector<Set>& sets, const Layout& layout) {
  const auto properties = device.properties<VkPhysicalDeviceDescriptorBufferPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT);
  std::vector<VkDeviceSize> offsets{0};
  for (VkDescriptorSetLayout set : layout.sets) {
    VkDeviceSize size = 0;
    vkGetDescriptorSetLayoutSizeEXT(device.handle(), set, &size);
    offsets.push_back(round_up(offsets.back() + size + 1, properties.descriptorBufferOffsetAlignment));
  }
  const VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT;
  const Buffer buffer = device.make_aligned_buffer(offsets.back(), usage, properties.descriptorBufferOffsetAlignment);

  for (size_t number = 0; number < sets.size(); ++number) {
    for (const auto& [binding, elements] : sets[number]) {
      const ResourceKind kind = elements.front()->resource->kind;
      if (kind == ResourceKind::CombinedImageSampler && elements.size() > 1 &&
          properties.combinedImageSamplerDescriptorSingleArray == VK_FALSE) {
        throw Unsupported("combinedImageSamplerDescriptorSingleArray");
      }
      VkDeviceSize start = 0;
      vkGetDescriptorSetLayoutBindingOffsetEXT(device.handle(), layout.sets[number], binding, &start);
      const size_t size = descriptor_size(properties, job, kind);
      for (size_t i = 0; i < elements.size(); ++i) {
        write_to_buffer(device, *elements[i], size, buffer.bytes + offsets[number] + start + i * size);
      }
    }
  }
  const VkDescriptorBufferBindingInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                              buffer.address, usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  vkCmdBindDescriptorBuffersEXT(device.commands(), 1, &info);
  const std::vector<uint32_t> buffer_indices(sets.size());
  vkCmdSetDescriptorBufferOffsetsEXT(device.commands(), bind_point_of(job), layout.pipeline, 0, count_of(sets),
                                     buffer_indices.data(), offsets.data());
}

}  // namespace

Layout bind_objects(Device& device, const Job& job, const Objects& objects) {
  const std::vector<Set> sets = group_into_sets(objects);
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(device.physical(), &properties);
  if (sets.size() > properties.limits.maxBoundDescriptorSets) {
    throw Unsupported(std::to_string(sets.size()) + " descriptor sets");
  }
  Bytes constants = to_bytes(job.push_constants);
  add_addresses(job, objects, job.push_constants, constants.data());

  Layout layout;
  for (const Set& set : sets) layout.sets.push_back(make_set_layout(device, job, set));
  if (!constants.empty()) layout.push_constants.push_back({VK_SHADER_STAGE_ALL, 0, count_of(constants)});
  layout.pipeline = device.create("a pipeline layout", vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                  {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count_of(layout.sets),
                                   layout.sets.data(), count_of(layout.push_constants), layout.push_constants.data()});

  if (!sets.empty()) (job.uses_descriptor_buffers() ? bind_descriptor_buffer : bind_sets)(device, job, sets, layout);
  if (!constants.empty()) {
    vkCmdPushConstants(device.commands(), layout.pipeline, VK_SHADER_STAGE_ALL, 0, count_of(constants),
                       constants.data());
  }
  return layout;
}

}  // namespace spvguard::runner
