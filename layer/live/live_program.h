// A pipeline or shader object of the application's, and the versions of it that other settings have called for.
#pragma once

#include <set>

#include "layer/fixes/fixed_programs.h"
#include "layer/live/frames.h"
#include "layer/live/recipe.h"

namespace spvguard::layer {

// The settings at one time. The launch's have the number zero.
struct Generation {
  uint64_t number = 0;
  settings::Settings settings;
};

// What to tell the user after a change.
struct Outcome {
  std::set<std::string> failures, notes;
};

// It destroys the application's object too, which a later pipeline may need as a library. Any thread may call it.
class LiveProgram {
 public:
  template <typename Info>
  LiveProgram(LiveObjects& objects, const Info& info) : objects_(objects), recipe_(objects, info) {
    gather_shaders();
  }
  ~LiveProgram();
  LiveProgram(const LiveProgram&) = delete;
  LiveProgram& operator=(const LiveProgram&) = delete;

  // Call this once the driver has made the application's object.
  void adopt(uint64_t handle) noexcept;

  // What to bind in place of the application's object.
  uint64_t current() const { return current_; }
  const std::shared_ptr<ShaderSet>& set() const { return set_; }
  const Recipe& recipe() const { return recipe_; }
  bool is_as_of(const Generation& generation) const { return published_ >= generation.number; }

  // Finds or builds the version for these settings. Returns zero if that fails.
  uint64_t version_for(const Generation& generation, Outcome& outcome);

  // Has later binds use this version, or the same as before if it is zero. Each returns whether anything changed.
  bool publish(const Generation& generation, uint64_t version);
  // The same for what needs no other version: `hide` and the barriers.
  bool publish_fixes(const Generation& generation);
  LayerFixes fixes() const;

 private:
  struct Version {
    uint64_t handle = 0;  // Zero if it could not be built.
    Outcome outcome;
  };

  void gather_shaders();
  Version build(const Generation& generation, const std::vector<const LiveShader*>& changed);
  void destroy(uint64_t handle) const;
  FixedPrograms::Map& fixed_map() const;

  LiveObjects& objects_;
  Recipe recipe_;
  const std::shared_ptr<ShaderSet> set_ = std::make_shared<ShaderSet>();
  uint64_t own_ = 0;
  std::atomic<uint64_t> current_ = 0, published_ = 0;

  std::mutex build_mutex_;
  // A command buffer may still hold any of them, so they last as long as the application's object.
  std::map<uint64_t, Version> versions_;

  mutable std::mutex publish_mutex_;
  LayerFixes fixes_;
  uint64_t fixes_published_ = 0;
};

// The application's objects that a rebuild needs. Layouts and render passes are destroyed only when no Recipe names
// them.
struct LiveObjects {
  explicit LiveObjects(const Device& owner);

  const Device& device;
  const DeviceDispatch next;  // The rest of the layer.
  LiveShaders shaders;
  HandleMap<VkShaderModule, LiveShader> modules;
  HandleMap<VkDescriptorSetLayout, void> set_layouts;
  HandleMap<VkPipelineLayout, void> pipeline_layouts;
  HandleMap<VkRenderPass, void> render_passes;
  HandleMap<uint64_t, LiveProgram> pipelines, shader_objects;
  HandleMap<VkCommandBuffer, RecordedUses> command_buffers;
};

}  // namespace spvguard::layer
