// What it takes to create one of the application's pipelines or shader objects again.
#pragma once

#include <variant>

#include "layer/live/live_shader.h"

namespace spvguard::layer {

class LiveProgram;
struct LiveObjects;

class Recipe {
 public:
  Recipe(LiveObjects& objects, const VkGraphicsPipelineCreateInfo& info);
  Recipe(LiveObjects& objects, const VkComputePipelineCreateInfo& info);
  Recipe(LiveObjects& objects, const VkShaderCreateInfoEXT& info);
  // These two only note the shaders.
  Recipe(LiveObjects& objects, const VkRayTracingPipelineCreateInfoKHR& info);
  Recipe(LiveObjects& objects, const VkRayTracingPipelineCreateInfoNV& info);

  // Creates the object through the rest of the layer. `linked` stands for `libraries`. One thread at a time may call
  // it.
  VkResult create(const DeviceDispatch& next, std::span<const uint64_t> linked, uint64_t& made);

  bool is_shader_object() const { return std::holds_alternative<VkShaderCreateInfoEXT>(info_); }

  VkShaderStageFlags stages = 0;
  std::vector<std::shared_ptr<LiveShader>> shaders;  // One for each of its own stages, unless there is an obstacle.
  std::vector<std::shared_ptr<LiveProgram>> libraries;
  bool is_library = false;
  bool is_quick = false;  // The application does not expect its creation to compile anything.
  std::string obstacle;   // Why it cannot be created again. Empty if it can.

 private:
  using Stages = std::span<const VkPipelineShaderStageCreateInfo>;

  void add_stages(LiveObjects& objects, Stages asked);
  void add_libraries(LiveObjects& objects, const VkPipelineLibraryCreateInfoKHR* linked);
  void keep(std::shared_ptr<void> object);
  template <typename Info>
  void copy_pipeline(LiveObjects& objects, const Info& asked, Stages own);

  std::variant<std::monostate, VkGraphicsPipelineCreateInfo, VkComputePipelineCreateInfo, VkShaderCreateInfoEXT> info_;
  StructCopies memory_;
  std::vector<std::shared_ptr<void>> kept_;  // The layouts and the render pass that `info_` names.
};

}  // namespace spvguard::layer
