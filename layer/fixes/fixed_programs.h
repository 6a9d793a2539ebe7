// Remembers which pipelines and shader objects have LayerFixes, and which of them each command buffer has bound.
#pragma once

#include <bit>

#include "layer/fixes/layer_fixes.h"
#include "layer/state/bound_stages.h"

namespace spvguard::layer {

// A handle is a pointer in a 64-bit program, and a number in a 32-bit one.
uint64_t number_of(auto handle) { return std::bit_cast<uint64_t>(handle); }

struct FixedPrograms {
  using Map = HandleMap<uint64_t, const LayerFixes>;

  // The application synchronizes its calls on a command buffer, so this has no lock.
  struct Commands {
    BoundStages<LayerFixes> bound;
    bool is_in_pass = false, is_suspending = false, wants_barrier_after_pass = false;
    bool has_barrier_before_pass = false;
  };

  static std::unique_ptr<FixedPrograms> create_if_needed(const settings::Settings& settings);

  // Call this before the driver makes the object, and insert the entry afterwards. It is empty if there is no fix.
  Map::NewEntry entry_for(VkShaderStageFlags stages, const LayerFixes& fixes);

  LayerFixes possible;  // What any shader may have. Code that comes as a binary gets these barriers.
  Map pipelines, shader_objects;
  HandleMap<VkCommandBuffer, Commands> commands;
  std::atomic<bool> draws_need_barrier_before = false, draws_need_barrier_after = false;
  DeviceDispatch next;
};

}  // namespace spvguard::layer
