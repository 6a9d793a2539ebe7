// Binds buffers with VK_EXT_descriptor_heap's mappings. Each is mapped by its address, as vkd3d-proton does for root
// descriptors, so no heap is bound.
#include "cli/test/gpu/descriptors.h"

namespace spvguard::runner {
namespace {

void append(Bytes& bytes, VkDeviceAddress address) {
  bytes.append(reinterpret_cast<const char*>(&address), sizeof address);
}

// `pushed` is where the push data for the mappings starts, and `offset` is the buffer's place in the list of addresses.
VkDescriptorSetAndBindingMappingEXT mapping_of(const Job& job, const Resource& resource, uint32_t pushed,
                                               uint32_t offset) {
  VkDescriptorSetAndBindingMappingEXT mapping{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
                                              .descriptorSet = resource.set,
                                              .firstBinding = resource.binding,
                                              .bindingCount = 1,
                                              .resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT};
  if (job.descriptors == Descriptors::PushAddresses) {
    mapping.source = VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT;
    mapping.sourceData.pushAddressOffset = pushed + offset;
  } else if (job.descriptors == Descriptors::IndirectAddresses) {
    mapping.source = VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT;
    mapping.sourceData.indirectAddress = {pushed, offset};
  } else {
    mapping.source = VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_ADDRESS_EXT;
    mapping.sourceData.shaderRecordAddressOffset = offset;
  }
  return mapping;
}

}  // namespace

Layout map_objects(Device& device, const Job& job, const Objects& objects) {
  // The push constants come first in the push data.
  Bytes data = to_bytes(job.push_constants);
  add_addresses(job, objects, job.push_constants, data.data());
  data.resize(round_up(data.size(), sizeof(VkDeviceAddress)));

  Layout layout;
  Bytes addresses;
  for (const Object& object : objects) {
    if (!object.resource->has_descriptor()) continue;
    layout.mappings.push_back(mapping_of(job, *object.resource, count_of(data), count_of(addresses)));
    append(addresses, object.buffer.address);
  }

  if (job.descriptors == Descriptors::PushAddresses) {
    data += addresses;
  } else if (job.descriptors == Descriptors::RecordAddresses) {
    layout.shader_record = addresses;
  } else if (!addresses.empty()) {
    const Buffer list = device.make_buffer(addresses.size(), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
    addresses.copy(list.bytes, addresses.size());
    append(data, list.address);
  }

  // Every device with the extension allows this much.
  if (data.size() > 256) throw Unsupported(std::to_string(data.size()) + " bytes of push data");
  const VkPushDataInfoEXT push{VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, nullptr, 0, {data.data(), data.size()}};
  if (!data.empty()) device.load<PFN_vkCmdPushDataEXT>("vkCmdPushDataEXT")(device.commands(), &push);
  return layout;
}

}  // namespace spvguard::runner
