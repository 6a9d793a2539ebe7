// The route through VkShaderModule. A module is rewritten when it is created. If a pipeline's layout, flags or
// specialization constants call for different code, it is rewritten again for that pipeline, and the result is kept as
// a variant.
#pragma once

#include <atomic>
#include <memory>

#include "layer/routes/shader.h"
#include "layer/routes/variants.h"

namespace spvguard::layer {

class ShaderModule {
 public:
  ShaderModule(std::shared_ptr<const Shader> shader, WordSpan original);

  // Describes the code in the driver's VkShaderModule.
  const std::shared_ptr<const Shader>& shader() const { return shader_; }

  // The shader for a pipeline with this context. If its `code_hash` is not that of `shader()`, the pipeline needs a
  // VkShaderModule of its own.
  std::shared_ptr<const Shader> in_context(Device& device, ShaderContext context);

  // The application's code. Empty if the driver's module has it unchanged, and no pipeline could need a rewrite.
  WordSpan original() const { return original_; }

 private:
  void drop_what_cannot_matter(ShaderContext& context, const ShaderContext& usual) const;
  bool has_code_for(ShaderContext context, const ShaderContext& usual) const;

  const std::shared_ptr<const Shader> shader_;
  Words original_;
  Variants variants_;
  std::atomic<bool> counted_as_changed_;
};

// What a module is rewritten for before any pipeline is known.
ShaderContext module_context(const Device& device);

// Prepares code before any pipeline is known.
std::shared_ptr<Shader> prepare_module(Device& device, const VkShaderModuleCreateInfo& info);

}  // namespace spvguard::layer
