// Prepares a shader for the driver: applies the settings, dumps, replaces and rewrites it, and logs what happened.
//
// A route is a way in which an application hands SPIR-V to the driver: a shader module, code chained to a pipeline's
// stage, or a shader object. Every route calls prepare_shader.
#pragma once

#include <spvguard/rewrite.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "layer/fixes/layer_fixes.h"
#include "layer/routes/binding_check.h"
#include "layer/routes/shader_context.h"
#include "layer/state/device.h"

namespace spvguard::layer {

// The result of preparing one module for one ShaderContext.
struct Shader {
  Identity identity;
  bool changed = false;  // If not, the driver gets the application's own code.
  // The changed code. Variants may share it. It is null once it is in the application's VkShaderModule.
  std::shared_ptr<const Words> words;
  uint64_t code_hash = 0;  // Of the changed code. 0 if there is none.
  Policies policies{Policy::Off};
  Summary summary;
  bool strict = false;
  bool selected = true;           // False if `only` or `skip` leaves it out.
  bool unguarded = false;         // It should have been rewritten, but that failed.
  bool relies_on_driver = false;  // Some of its accesses are left to the device's robustness.
  std::vector<DescriptorBinding> missing_counts, count_constants, assumed_ranges;  // As in Rewritten.
  std::vector<uint32_t> specialization_ids;  // As in Rewritten. Empty for a shader that is never specialized.
  bool removed_non_writable = false;
  bool uses_descriptors = false;   // The settings check its descriptors or their ranges, and it has some.
  bool reads_bound_state = false;  // Its context had a BoundState, and its own push constants left room.
  std::vector<EntryPointBindings> bindings;
  std::shared_ptr<SlotLease> slots;  // Where it counts findings. Any object made from the code must keep this.
  std::shared_ptr<const std::vector<Site>> loops;  // As in Rewritten. Null if there are none.
  std::string replacement;                         // Its file in `replace_dir`, if it has one.
  bool is_replaced = false;
  LayerFixes fixes;
  SubgroupSizeRequest subgroup_size;

  bool refused() const { return unguarded && strict; }

  // Whether the code may need the DeviceGuards of its context.
  bool relies_on_guards() const { return changed || summary.by_device != 0; }

  // Whether a BoundState would change the code.
  bool wants_bound_state() const { return uses_descriptors || slots || loops || !missing_counts.empty(); }

  // "shader 0123456789abcdef (blur.comp)"
  std::string label() const;
};

enum class Occasion : uint8_t {
  Module,   // No pipeline is known yet.
  Variant,  // A module's code again, for a pipeline. It does not count as another shader, and gets no `bindings`.
  Stage,    // Chained code, or a shader object.
};

// While one lives, its thread prepares shaders with other settings than the device's, and notes what goes wrong.
struct Rebuild {
  explicit Rebuild(const settings::Settings& current);
  ~Rebuild();
  Rebuild(const Rebuild&) = delete;
  Rebuild& operator=(const Rebuild&) = delete;

  const settings::Settings& settings;
  std::map<uint64_t, std::string> failures;  // By hash: why the shader is not as the settings say.
  std::set<std::string> notes;
};

std::shared_ptr<Shader> prepare_shader(Device& device, const void* code, size_t size, const ShaderContext& context,
                                       Occasion occasion);

// For a shader that a pipeline or shader object uses. Warns if its descriptors should be checked and cannot be.
void warn_of_unchecked_descriptors(const Device& device, const Shader& shader) noexcept;

// Warns that the driver rejected the rewritten code, and then accepted the original.
void warn_of_rejection(const Device& device, const Shader& shader, VkResult result) noexcept;

// Points a VkShaderModuleCreateInfo or VkShaderCreateInfoEXT at other code.
template <typename Info>
void set_code(Info& info, WordSpan words) {
  info.pCode = words.data();
  info.codeSize = words.size_bytes();
}

}  // namespace spvguard::layer
