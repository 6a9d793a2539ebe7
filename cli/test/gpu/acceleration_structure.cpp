// Builds a test's triangles or boxes into a bottom-level acceleration structure, with a top-level one around it.
#include <cstring>

#include "cli/test/gpu/objects.h"

namespace spvguard::runner {
namespace {

struct Built {
  VkAccelerationStructureKHR handle;
  VkDeviceAddress address;
};

Built build(Device& device, VkAccelerationStructureTypeKHR type, const VkAccelerationStructureGeometryKHR& geometry,
            uint32_t primitives) {
  VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type,
      .geometryCount = 1,
      .pGeometries = &geometry};
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  vkGetAccelerationStructureBuildSizesKHR(device.handle(), VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info,
                                          &primitives, &sizes);
  const Buffer storage =
      device.make_buffer(sizes.accelerationStructureSize, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
  info.dstAccelerationStructure =
      device.create("an acceleration structure", vkCreateAccelerationStructureKHR, vkDestroyAccelerationStructureKHR,
                    {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                     .buffer = storage.handle,
                     .size = sizes.accelerationStructureSize,
                     .type = type});
  // No device may ask for more alignment of scratch memory than this.
  info.scratchData.deviceAddress =
      device.make_aligned_buffer(sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, 256).address;

  const VkAccelerationStructureBuildRangeInfoKHR range{primitives};
  const auto* ranges = &range;
  vkCmdBuildAccelerationStructuresKHR(device.commands(), 1, &info, &ranges);
  device.barrier();
  const VkAccelerationStructureDeviceAddressInfoKHR query{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, info.dstAccelerationStructure};
  return {info.dstAccelerationStructure, vkGetAccelerationStructureDeviceAddressKHR(device.handle(), &query)};
}

// The geometry is not opaque and hits are not repeated, so an any-hit shader runs once for each.
Built build_bottom_level(Device& device, const Object& object) {
  VkAccelerationStructureGeometryKHR geometry{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                              .flags = VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
  constexpr size_t kPointSize = 3 * sizeof(float);
  const auto points = static_cast<uint32_t>(object.resource->size / kPointSize);
  if (object.resource->boxes) {
    geometry.geometryType = VK_GEOMETRY_TYPE_AABBS_KHR;
    geometry.geometry.aabbs = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                               .data = {object.buffer.address},
                               .stride = sizeof(VkAabbPositionsKHR)};
  } else {
    geometry.geometry.triangles = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                                   .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                                   .vertexData = {object.buffer.address},
                                   .vertexStride = kPointSize,
                                   .maxVertex = points - 1,
                                   .indexType = VK_INDEX_TYPE_NONE_KHR};
  }
  return build(device, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, geometry,
               points / (object.resource->boxes ? 2 : 3));
}

}  // namespace

void build_acceleration_structure(Device& device, Object& object) {
  const VkAccelerationStructureInstanceKHR instance{
      .transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
      .mask = 0xff,
      .accelerationStructureReference = build_bottom_level(device, object).address};
  const Buffer instances = device.make_aligned_buffer(
      sizeof instance, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR, 16);
  std::memcpy(instances.bytes, &instance, sizeof instance);

  VkAccelerationStructureGeometryKHR geometry{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                              .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR};
  geometry.geometry.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                 .data = {instances.address}};
  const Built top = build(device, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, geometry, 1);
  object.structure = top.handle;
  object.structure_address = top.address;
}

}  // namespace spvguard::runner
