// Hooks vkCreateShaderModule and vkDestroyShaderModule, and keeps each module's variants.
#include "layer/routes/modules.h"

#include <algorithm>
#include <utility>

#include "layer/hooks.h"
#include "layer/results.h"

namespace spvguard::layer {
namespace {

VkResult create_shader_module(VkDevice handle, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  Device& device = device_of(handle);
  const auto shader = prepare_module(device, *info);
  if (shader->refused()) return kStrictFailure;
  // The driver copies the code, so the record of the module need not keep it.
  const auto rewritten = std::exchange(shader->words, nullptr);

  const auto attempt = [&](const std::shared_ptr<const Shader>& version) {
    const WordSpan original{info->pCode, info->codeSize / sizeof(Word)};
    auto entry = device.modules.entry_for(std::make_shared<ShaderModule>(version, original));
    VkShaderModuleCreateInfo ours = *info;
    if (version->changed) set_code(ours, *rewritten);
    const VkResult result = device.next.CreateShaderModule(handle, &ours, allocator, module);
    if (result == VK_SUCCESS) device.modules.insert(*module, std::move(entry));
    return result;
  };
  const VkResult first = attempt(shader);
  if (!is_rejection(first) || !shader->changed || shader->strict) return first;
  const VkResult second = attempt(
      std::make_shared<Shader>(Shader{.identity = shader->identity, .unguarded = true, .fixes = shader->fixes}));
  if (second == VK_SUCCESS) warn_of_rejection(device, *shader, first);
  return second;
}

void destroy_shader_module(VkDevice handle, VkShaderModule module, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.modules.erase(module);
  device.next.DestroyShaderModule(handle, module, allocator);
}

}  // namespace

// The original is kept to make variants from, and as a fallback: drivers compile a module only when a pipeline uses it,
// so that is when they may reject the rewritten code.
ShaderModule::ShaderModule(std::shared_ptr<const Shader> shader, WordSpan original)
    : shader_(std::move(shader)), variants_(original.size_bytes()), counted_as_changed_(shader_->changed) {
  if (shader_->relies_on_guards() || shader_->relies_on_driver || shader_->wants_bound_state() ||
      !shader_->assumed_ranges.empty() || !shader_->specialization_ids.empty()) {
    original_.assign(original.begin(), original.end());
  }
}

// Most pipelines then need no variant, and the others share a few.
void ShaderModule::drop_what_cannot_matter(ShaderContext& context, const ShaderContext& usual) const {
  const auto keep_only = [](auto& facts, const std::vector<DescriptorBinding>& bindings) {
    std::erase_if(facts, [&](const auto& fact) {
      return std::ranges::find(bindings, DescriptorBinding{fact.set, fact.binding}) == bindings.end();
    });
  };
  std::vector<DescriptorBinding> arrays = shader_->missing_counts;
  arrays.insert(arrays.end(), shader_->count_constants.begin(), shader_->count_constants.end());
  keep_only(context.descriptor_counts, arrays);
  if (arrays.empty()) context.counts_as_constants = usual.counts_as_constants;
  context.keep_non_writable &= shader_->removed_non_writable;
  if (!shader_->wants_bound_state()) context.bound_state.reset();
  if (!shader_->uses_descriptors && context.bound_state)
    context.bound_state = BoundState{context.bound_state->push_offset};
  if (shader_->specialization_ids.empty()) context.specialization.reset();
  // With other robustness or with constants, the rewrite may check other buffers than it first did, so all of them
  // matter.
  if (context.robustness == usual.robustness && !context.specialization) {
    keep_only(context.rangeless_buffers, shader_->assumed_ranges);
  }
}

bool ShaderModule::has_code_for(ShaderContext context, const ShaderContext& usual) const {
  if (!context.has_counts_of(shader_->count_constants)) return false;
  if (context.counts_as_constants && shader_->missing_counts.empty()) context.descriptor_counts.clear();
  return context == usual;
}

std::shared_ptr<const Shader> ShaderModule::in_context(Device& device, ShaderContext context) {
  const ShaderContext usual = module_context(device);
  drop_what_cannot_matter(context, usual);
  if (original_.empty() || has_code_for(context, usual)) return shader_;
  if (auto known = variants_.find(context)) return known;

  const auto variant = prepare_shader(device, original_.data(), original().size_bytes(), context, Occasion::Variant);
  if (variant->unguarded) return variant;  // It is not kept, since the next pipeline may find enough memory.
  if (variant->changed && !counted_as_changed_.exchange(true)) ++device.shaders_changed;
  if (variant->code_hash == shader_->code_hash) variant->words.reset();
  variants_.add(std::move(context), variant);
  return variant;
}

ShaderContext module_context(const Device& device) {
  return {.robustness = stage_robustness(device.features.robustness),
          .counts_as_constants = device.features.counts_as_constants};
}

std::shared_ptr<Shader> prepare_module(Device& device, const VkShaderModuleCreateInfo& info) {
  return prepare_shader(device, info.pCode, info.codeSize, module_context(device), Occasion::Module);
}

Hooks module_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateShaderModule, create_shader_module),
      SPVGUARD_HOOK(DestroyShaderModule, destroy_shader_module),
  };
  return kHooks;
}

}  // namespace spvguard::layer
