// What every route does with the application's code: apply the settings to it, dump it, and say what happened.
#pragma once

#include <spvguard/rewrite.h>

#include <memory>
#include <string>
#include <vector>

#include "layer/routes/binding_check.h"
#include "layer/routes/shader_context.h"
#include "layer/state/device.h"

namespace spvguard::layer {

// One of the application's modules, as the driver is to get it in one context.
struct Shader {
  Identity identity;
  bool changed = false;  // If not, the driver gets the application's own code.
  Words words;           // The changed code. It is freed once it is in the application's VkShaderModule.
  Policies policies{Policy::Off};
  Summary summary;
  bool strict = false;
  bool selected = true;    // By `only` and `skip`.
  bool unguarded = false;  // The settings ask for a rewrite that could not be had.
  bool relies_on_driver = false;
  std::vector<DescriptorBinding> missing_counts, assumed_ranges;  // As in Rewritten.
  bool removed_non_writable = false;
  std::vector<EntryPointBindings> bindings;
  std::shared_ptr<SlotLease> slots;  // Whatever is built from the words must hold this.

  bool refused() const { return unguarded && strict; }

  // "shader 0123456789abcdef (blur.comp)"
  std::string label() const;
};

std::shared_ptr<Shader> prepare_shader(Device& device, const void* code, size_t size, const ShaderContext& context);

// Says that the driver took the application's code after it would not take ours.
void warn_of_rejection(const Device& device, const Shader& shader, VkResult result) noexcept;

// Points a VkShaderModuleCreateInfo or VkShaderCreateInfoEXT at other code.
template <typename Info>
void set_code(Info& info, WordSpan words) {
  info.pCode = words.data();
  info.codeSize = words.size_bytes();
}

}  // namespace spvguard::layer
