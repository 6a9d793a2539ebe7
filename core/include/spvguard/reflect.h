// What each entry point of a module uses, through its call graph, and the pipeline layout that follows from that.
// Counts and sizes are those that the specialization constants' defaults give.
#pragma once

#include <spvguard/identity.h>
#include <spvguard/words.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace spvguard {

// The values are VkDescriptorType's.
enum class DescriptorType : uint32_t {
  Sampler = 0,
  CombinedImageSampler = 1,
  SampledImage = 2,
  StorageImage = 3,
  UniformTexelBuffer = 4,
  StorageTexelBuffer = 5,
  UniformBuffer = 6,
  StorageBuffer = 7,
  InputAttachment = 10,
  AccelerationStructure = 1000150000,
  Mutable = 1000351000,  // Only in a layout, where variables of several types share a binding.
  Unknown = 0x7fffffff,  // A type that is newer than this code.
};

// storage_buffer, combined_image_sampler.
std::string_view name(DescriptorType type);

// Whether a variable of type `used` may be bound to a descriptor whose VkDescriptorType is `in_layout`.
bool is_compatible(DescriptorType used, uint32_t in_layout);

// What an entry point's code may do to a resource's contents. An atomic add is all three.
struct ResourceAccess {
  bool read = false, write = false, atomic = false;
  bool operator==(const ResourceAccess&) const = default;
};

// read, write or read_write; none if the shader only asks the resource's size.
std::string_view name(ResourceAccess access);

struct ReflectedImage {
  std::string dimension;    // 1d, 2d, 3d, cube, rect, buffer, subpass_data.
  std::string format;       // As GLSL spells it, or unknown.
  std::string sample_type;  // float32, int32, uint64.
  bool arrayed = false, multisampled = false, depth = false;
};

struct ReflectedBinding {
  uint32_t set = 0, binding = 0;
  std::string name;  // The variable's, or else its block's.
  DescriptorType type = DescriptorType::Unknown;
  uint32_t count = 1;              // Zero for a runtime array, or if the length cannot be worked out.
  bool runtime_array = false;      // The layout chooses the count.
  bool specialized_count = false;  // A specialization constant chooses the count.

  ResourceAccess access;
  std::optional<ReflectedImage> image;
  std::optional<uint32_t> input_attachment_index;
  std::optional<uint64_t> min_size;        // Of a buffer, in bytes, if its runtime array is empty.
  std::optional<uint32_t> element_stride;  // Of that runtime array.
};

struct ReflectedGlobal {
  uint32_t id = 0;
  std::string name;
  std::string storage_class;  // storage_buffer, workgroup, input.
  std::optional<uint32_t> location, built_in;
  uint32_t vectors = 1;  // How many scalars or vectors it is a matrix or an array of. Zero if a constant decides.
};

struct SpecializationConstant {
  uint32_t id = 0;  // Its constantID.
  std::string name;
  std::string type;  // bool, int32, uint8, float16.
  std::variant<bool, int64_t, uint64_t, double> default_value;
};

struct PushConstantRange {
  uint64_t offset = 0, size = 0;  // Multiples of 4.
  std::vector<Stage> stages;
  bool operator==(const PushConstantRange&) const = default;
};

struct WorkgroupDimension {
  std::optional<uint64_t> size;
  std::optional<uint32_t> constant_id;  // Of the specialization constant that is this size.
};

struct ReflectedEntryPoint {
  std::string name;
  Stage stage = Stage::Other;
  std::vector<ReflectedBinding> bindings;  // By set and binding. Variables that share a binding are listed each.

  std::vector<ReflectedGlobal> globals;
  std::optional<PushConstantRange> push_constants;
  std::vector<SpecializationConstant> specialization_constants;
  std::optional<std::array<WorkgroupDimension, 3>> workgroup_size;
  std::optional<uint64_t> workgroup_memory;  // In bytes. Nothing if a size cannot be worked out.
};

struct Reflection {
  std::string error;  // Why the module could not be read. If it is not empty, everything else is.
  std::vector<ReflectedEntryPoint> entry_points;
  std::vector<SpecializationConstant> specialization_constants;  // All that the module declares, by id.

  bool ok() const { return error.empty(); }
};

enum class ReflectionDetail : uint8_t {
  Bindings,  // Only each entry point's name, stage and bindings, and each binding only up to `specialized_count`.
  Full,
};

// Safe to call from any number of threads. The only exception is std::bad_alloc.
Reflection reflect(WordSpan module, ReflectionDetail detail = ReflectionDetail::Full);

struct LayoutBinding {
  uint32_t binding = 0;
  DescriptorType type = DescriptorType::Unknown;
  std::vector<DescriptorType> mutable_types;
  uint32_t count = 0;  // The largest that is declared.
  bool runtime_array = false;
  std::vector<Stage> stages;
};

struct LayoutSet {
  uint32_t set = 0;
  std::vector<LayoutBinding> bindings;
};

struct DefaultLayout {
  std::vector<LayoutSet> sets;                    // Ascending, and only those that are used.
  std::vector<PushConstantRange> push_constants;  // No stage is in two.
};

// The smallest pipeline layout that suits all these entry points, which may come from several modules.
DefaultLayout default_layout(std::span<const ReflectedEntryPoint> entry_points);

}  // namespace spvguard
