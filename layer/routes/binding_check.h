// Warns when a shader uses a binding that its pipeline layout lacks, or has with another type. Drivers crash on that,
// or read the wrong resource.
#pragma once

#include <spvguard/reflect.h>
#include <vulkan_compat.h>

#include <string>
#include <vector>

namespace spvguard::layer {

struct Device;
struct PipelineLayout;
struct Shader;

struct UsedBinding {
  uint32_t set = 0, binding = 0;
  DescriptorType type = DescriptorType::Unknown;
  std::string name;
};

// The part of an entry point's reflection that the check needs. It is kept for as long as the module lives.
struct EntryPointBindings {
  EntryPointName entry_point;
  std::vector<UsedBinding> bindings;
};

std::vector<EntryPointBindings> used_bindings(Reflection reflection);

void check_bindings(const Device& device, const Shader& shader, VkShaderStageFlagBits stage, const char* entry_point,
                    const PipelineLayout& layout);

}  // namespace spvguard::layer
