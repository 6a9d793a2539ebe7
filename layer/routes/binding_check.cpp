// Compares an entry point's bindings with a pipeline layout.
#include "layer/routes/binding_check.h"

#include <algorithm>

#include "layer/routes/shader.h"
#include "layer/state/layouts.h"

namespace spvguard::layer {
namespace {

Stage stage_of(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return Stage::Vertex;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return Stage::TessellationControl;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return Stage::TessellationEvaluation;
    case VK_SHADER_STAGE_GEOMETRY_BIT: return Stage::Geometry;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return Stage::Fragment;
    case VK_SHADER_STAGE_COMPUTE_BIT: return Stage::Compute;
    case VK_SHADER_STAGE_TASK_BIT_EXT: return Stage::Task;
    case VK_SHADER_STAGE_MESH_BIT_EXT: return Stage::Mesh;
    case VK_SHADER_STAGE_RAYGEN_BIT_KHR: return Stage::RayGeneration;
    case VK_SHADER_STAGE_INTERSECTION_BIT_KHR: return Stage::Intersection;
    case VK_SHADER_STAGE_ANY_HIT_BIT_KHR: return Stage::AnyHit;
    case VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR: return Stage::ClosestHit;
    case VK_SHADER_STAGE_MISS_BIT_KHR: return Stage::Miss;
    case VK_SHADER_STAGE_CALLABLE_BIT_KHR: return Stage::Callable;
    default: return Stage::Other;
  }
}

std::string type_name(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC: return "uniform_buffer_dynamic";
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return "storage_buffer_dynamic";
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return "inline_uniform_block";
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return "a list of mutable types without it";
    default: return std::string{name(static_cast<DescriptorType>(type))};
  }
}

bool fits(DescriptorType used, const SetBinding& given) {
  const auto compatible = [&](VkDescriptorType type) { return is_compatible(used, static_cast<uint32_t>(type)); };
  return given.mutable_types.empty() ? compatible(given.type) : std::ranges::any_of(given.mutable_types, compatible);
}

// Returns the end of the sentence "...but its layout", or an empty string if the layout fits.
std::string mismatch(const UsedBinding& used, const PipelineLayout& layout) {
  if (used.set >= layout.sets.size()) return "has no such set";
  if (!layout.sets[used.set]) return {};
  const SetBinding* given = layout.sets[used.set]->find(used.binding);
  if (given == nullptr) return "has no such binding";
  return fits(used.type, *given) ? "" : "gives it " + type_name(given->type);
}

}  // namespace

std::vector<EntryPointBindings> used_bindings(Reflection reflection) {
  std::vector<EntryPointBindings> all;

  for (ReflectedEntryPoint& entry : reflection.entry_points) {
    auto& bindings = all.emplace_back(EntryPointBindings{{std::move(entry.name), entry.stage}}).bindings;
    for (ReflectedBinding& used : entry.bindings)
      bindings.push_back({used.set, used.binding, used.type, std::move(used.name)});
  }
  return all;
}

void check_bindings(const Device& device, const Shader& shader, VkShaderStageFlagBits stage, const char* entry_point,
                    const PipelineLayout& layout) {
  if (entry_point == nullptr) return;
  const EntryPointName wanted{entry_point, stage_of(stage)};
  const auto entry = std::ranges::find(shader.bindings, wanted, &EntryPointBindings::entry_point);
  if (entry == shader.bindings.end()) return;
  for (const UsedBinding& used : entry->bindings) {
    const std::string fault = mismatch(used, layout);
    if (fault.empty()) continue;
    device.log.once(settings::Level::Warning,
                    shader.label() + ": " + std::string{name(wanted.stage)} + " entry point '" + wanted.name +
                        "' uses set " + std::to_string(used.set) + ", binding " + std::to_string(used.binding) +
                        (used.name.empty() ? "" : " (" + used.name + ")") + " as " + std::string{name(used.type)} +
                        ", but its layout " + fault);
  }
}

}  // namespace spvguard::layer
