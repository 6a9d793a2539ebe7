// The shader stages, and their names.
#pragma once

#include <spvguard/words.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace spvguard {

enum class Stage : uint8_t {
  Vertex,
  TessellationControl,
  TessellationEvaluation,
  Geometry,
  Fragment,
  Compute,
  Task,
  Mesh,
  RayGeneration,
  Intersection,
  AnyHit,
  ClosestHit,
  Miss,
  Callable,
  Other,
};

// As settings and reports spell it: vertex, tessellation_control, ray_generation.
std::string_view name(Stage stage);
std::optional<Stage> stage_named(std::string_view name);
Stage stage_of_execution_model(Word model);

}  // namespace spvguard
