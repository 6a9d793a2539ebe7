// Merges the reflection of a pipeline's stages.
#include "cli/test/format/interface.h"

#include <algorithm>

#include "cli/test/gpu/features.h"

namespace spvguard::runner {
namespace {

constexpr uint32_t kMostLocations = 64;

void add_bindings(const ReflectedEntryPoint& entry, const std::shared_ptr<const Blocks>& blocks, Interface& interface) {
  for (const ReflectedBinding& used : entry.bindings) {
    const auto is_here = [&](const auto& other) { return other.set == used.set && other.binding == used.binding; };
    if (std::ranges::any_of(interface.bindings, is_here)) continue;
    NeededBinding& needed = interface.bindings.emplace_back(NeededBinding{used});
    // Several variables may share a binding, to see its bytes as other types.
    for (const BlockVariable& variable : blocks->variables) {
      if (!is_here(variable) || (needed.block && variable.name != used.name)) continue;
      needed.block.emplace(blocks, variable.type, "");
      needed.block_name = variable.block_name;
      if (variable.name == used.name || variable.block_name == used.name) break;
    }
  }
}

void add_requirements(const Shader& shader, const ReflectedEntryPoint& entry, std::vector<std::string>& names) {
  for (const Word capability : declared_capabilities(shader.code))
    names.emplace_back(features_for_capability(capability));
  for (const std::string& extension : declared_extensions(shader.code)) names.emplace_back(extensions_for(extension));
  const bool stores = std::ranges::any_of(entry.bindings, [](const ReflectedBinding& one) { return one.access.write; });
  if (stores && shader.stage == Stage::Fragment) names.emplace_back("fragmentStoresAndAtomics");
  if (stores && shader.stage < Stage::Fragment) names.emplace_back("vertexPipelineStoresAndAtomics");
  std::erase(names, "");
}

}  // namespace

std::string NeededBinding::text() const {
  return std::string(spvguard::name(type)) + (name.empty() ? "" : " '" + name + "'") + " at set " +
         std::to_string(set) + ", binding " + std::to_string(binding);
}

Interface::Interface(const Directive& place, const Job& pipeline) {
  for (const Shader& shader : pipeline.shaders) {
    const Reflection reflection = reflect(shader.code);
    if (!reflection.ok())
      place.fail("the " + std::string(name(shader.stage)) + " shader cannot be read: " + reflection.error);
    const auto blocks = std::make_shared<const Blocks>(reflect_blocks(shader.code));
    constants.insert(constants.end(), reflection.specialization_constants.begin(),
                     reflection.specialization_constants.end());
    for (const ReflectedEntryPoint& entry : reflection.entry_points) {
      if (entry.name != shader.entry_point || entry.stage != shader.stage) continue;
      add_bindings(entry, blocks, *this);
      add_requirements(shader, entry, requirements);
      if (entry.push_constants)
        push_size = std::max<size_t>(push_size, entry.push_constants->offset + entry.push_constants->size);
      for (const ReflectedGlobal& global : entry.globals) {
        if (shader.stage != Stage::Vertex || global.storage_class != "input" || !global.location) continue;
        for (uint32_t i = 0; i < std::clamp(global.vectors, 1U, kMostLocations); ++i)
          vertex_inputs.insert(*global.location + i);
      }
    }
    for (const BlockVariable& variable : blocks->variables) {
      if (!variable.binding) push_blocks.emplace_back(blocks, variable.type, "push");
    }
  }
}

}  // namespace spvguard::runner
