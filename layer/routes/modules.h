// Shader modules. They are rewritten when they are created, which is enough for most pipelines.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "layer/routes/shader.h"

namespace spvguard::layer {

class ShaderModule {
 public:
  ShaderModule(std::shared_ptr<const Shader> shader, WordSpan original);

  // What the driver's module holds.
  const std::shared_ptr<const Shader>& shader() const { return shader_; }

  // What a pipeline must use. Where that is not `shader()`, the driver's module will not do.
  std::shared_ptr<const Shader> in_context(Device& device, ShaderContext context);

  // Empty if the driver's module holds these same words and no context can change that.
  WordSpan original() const { return original_; }

 private:
  std::shared_ptr<const Shader> find_variant(const ShaderContext& context);

  const std::shared_ptr<const Shader> shader_;
  Words original_;
  std::mutex mutex_;
  std::vector<std::pair<ShaderContext, std::shared_ptr<const Shader>>> variants_;
};

// For code that is not yet part of any pipeline.
std::shared_ptr<Shader> prepare_module(Device& device, const VkShaderModuleCreateInfo& info);

}  // namespace spvguard::layer
