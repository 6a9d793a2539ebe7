// What the layer remembers about a pipeline or a shader object, for the commands that run it.
#pragma once

#include <memory>
#include <string>

#include "layer/findings/finding.h"
#include "layer/state/layouts.h"

namespace spvguard::layer {

struct ProgramShader {
  BoundShader shown;
  std::string entry_point;
  std::shared_ptr<const std::vector<Site>> loops;  // As in Rewritten. Null if there are none.
};

struct Program : std::enable_shared_from_this<Program> {
  static constexpr uint64_t kDisputed = UINT64_MAX;  // The digest of a set that its parts disagree about.

  explicit Program(VkShaderStageFlags covered) : stages(covered) {}

  // Takes what it does not have yet. A linked pipeline gets its layout from its libraries too.
  void add_layout(const PipelineLayout& layout);
  void add_library(const Program& library);
  void add_shader(const Identity& identity, VkShaderStageFlagBits stage, const char* entry_point,
                  std::shared_ptr<const std::vector<Site>> loops);

  const VkShaderStageFlags stages;
  const PushLayout* push = nullptr;    // Null if it has no layout.
  std::vector<uint64_t> set_digests;   // Of the layouts that its shaders were rewritten for. Zero where there is none.
  std::vector<ProgramShader> shaders;  // Only for the check of hangs.
  std::string name;                    // Guarded by Tracker::names_mutex.
};

}  // namespace spvguard::layer
