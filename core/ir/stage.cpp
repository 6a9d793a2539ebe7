// Converts between shader stages, their names and SPIR-V's execution models.
#include <spvguard/stage.h>

#include <algorithm>
#include <array>

#include "core/ir/spirv.h"

namespace spvguard {
namespace {

constexpr auto kStageNames = std::to_array<std::string_view>(
    {"vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment", "compute", "task", "mesh",
     "ray_generation", "intersection", "any_hit", "closest_hit", "miss", "callable", "other"});

}  // namespace

std::string_view name(Stage stage) { return kStageNames[static_cast<size_t>(stage)]; }

std::optional<Stage> stage_named(std::string_view name) {
  const auto* found = std::ranges::find(kStageNames, name);
  if (found == kStageNames.end()) return std::nullopt;
  return static_cast<Stage>(found - kStageNames.begin());
}

Stage stage_of_execution_model(Word model) {
  switch (model) {
    case spv::ExecutionModelVertex: return Stage::Vertex;
    case spv::ExecutionModelTessellationControl: return Stage::TessellationControl;
    case spv::ExecutionModelTessellationEvaluation: return Stage::TessellationEvaluation;
    case spv::ExecutionModelGeometry: return Stage::Geometry;
    case spv::ExecutionModelFragment: return Stage::Fragment;
    case spv::ExecutionModelGLCompute: return Stage::Compute;
    case spv::ExecutionModelTaskNV:
    case spv::ExecutionModelTaskEXT: return Stage::Task;
    case spv::ExecutionModelMeshNV:
    case spv::ExecutionModelMeshEXT: return Stage::Mesh;
    case spv::ExecutionModelRayGenerationKHR: return Stage::RayGeneration;
    case spv::ExecutionModelIntersectionKHR: return Stage::Intersection;
    case spv::ExecutionModelAnyHitKHR: return Stage::AnyHit;
    case spv::ExecutionModelClosestHitKHR: return Stage::ClosestHit;
    case spv::ExecutionModelMissKHR: return Stage::Miss;
    case spv::ExecutionModelCallableKHR: return Stage::Callable;
    default: return Stage::Other;
  }
}

}  // namespace spvguard
