// The names that reflection gives to descriptor types, storage classes, image formats and scalar types.
#include "core/reflect/names.h"

#include <spvguard/reflect.h>

namespace spvguard {
namespace {

std::string listed(std::span<const std::string_view> names, Word value) {
  return value < names.size() ? std::string(names[value]) : std::to_string(value);
}

}  // namespace

std::string_view name(DescriptorType type) {
  switch (type) {
    case DescriptorType::Sampler: return "sampler";
    case DescriptorType::CombinedImageSampler: return "combined_image_sampler";
    case DescriptorType::SampledImage: return "sampled_image";
    case DescriptorType::StorageImage: return "storage_image";
    case DescriptorType::UniformTexelBuffer: return "uniform_texel_buffer";
    case DescriptorType::StorageTexelBuffer: return "storage_texel_buffer";
    case DescriptorType::UniformBuffer: return "uniform_buffer";
    case DescriptorType::StorageBuffer: return "storage_buffer";
    case DescriptorType::InputAttachment: return "input_attachment";
    case DescriptorType::AccelerationStructure: return "acceleration_structure";
    case DescriptorType::Mutable: return "mutable";
    default: return "unknown";
  }
}

std::string_view name(ResourceAccess access) {
  if (access.read) return access.write ? "read_write" : "read";
  return access.write ? "write" : "none";
}

std::string storage_class_name(Word storage_class) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"uniform_constant", "input", "uniform", "output", "workgroup", "cross_workgroup", "private", "function",
       "generic", "push_constant", "atomic_counter", "image", "storage_buffer"});
  switch (storage_class) {
    case spv::StorageClassCallableDataKHR: return "callable_data";
    case spv::StorageClassIncomingCallableDataKHR: return "incoming_callable_data";
    case spv::StorageClassRayPayloadKHR: return "ray_payload";
    case spv::StorageClassIncomingRayPayloadKHR: return "incoming_ray_payload";
    case spv::StorageClassHitAttributeKHR: return "hit_attribute";
    case spv::StorageClassShaderRecordBufferKHR: return "shader_record_buffer";
    case spv::StorageClassTaskPayloadWorkgroupEXT: return "task_payload_workgroup";
    default: return listed(kNames, storage_class);
  }
}

std::string dimension_name(Word dimension) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"1d", "2d", "3d", "cube", "rect", "buffer", "subpass_data"});
  return listed(kNames, dimension);
}

std::string image_format_name(Word format) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"unknown",        "rgba32f",    "rgba16f",    "r32f",      "rgba8",    "rgba8_snorm", "rg32f",    "rg16f",
       "r11f_g11f_b10f", "r16f",       "rgba16",     "rgb10_a2",  "rg16",     "rg8",         "r16",      "r8",
       "rgba16_snorm",   "rg16_snorm", "rg8_snorm",  "r16_snorm", "r8_snorm", "rgba32i",     "rgba16i",  "rgba8i",
       "r32i",           "rg32i",      "rg16i",      "rg8i",      "r16i",     "r8i",         "rgba32ui", "rgba16ui",
       "rgba8ui",        "r32ui",      "rgb10_a2ui", "rg32ui",    "rg16ui",   "rg8ui",       "r16ui",    "r8ui",
       "r64ui",          "r64i"});
  static_assert(kNames[spv::ImageFormatR64i] == "r64i" && kNames[spv::ImageFormatRgba32i] == "rgba32i");
  return listed(kNames, format);
}

std::string scalar_type_name(Type type) {
  if (type.is_bool()) return "bool";
  if (!type.is_scalar()) return "unknown";
  const std::string width = std::to_string(type.width());
  if (type.is_int()) return (type.is_signed() ? "int" : "uint") + width;
  return type.is_float() ? "float" + width
                         : "float" + width + "_encoding" + std::to_string(type.declaration().operand(1));
}

}  // namespace spvguard
