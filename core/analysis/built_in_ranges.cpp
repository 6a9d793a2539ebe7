// Bounds the invocation ids by the workgroup's size and the execution modes.
#include "core/analysis/built_in_ranges.h"

#include "core/analysis/workgroup_size.h"

namespace spvguard {
namespace {

// Zero stands for a count that is not known.
using Count = uint64_t;

Count count_in(const WorkgroupSize& workgroup, SpecializedValues& specialized, Word built_in, Word component) {
  const auto size_along = [&](Word axis) -> Count {
    if (const std::optional<uint64_t> fixed = workgroup.fixed(axis)) return *fixed;
    return specialized.value_of(workgroup.id(axis)).value_or(0);
  };
  if (built_in == spv::BuiltInLocalInvocationId) return size_along(component);
  Count total = 1;
  for (Word axis = 0; axis < 3; ++axis) {
    const Count size = size_along(axis);
    total *= size <= 0xffff ? size : 0;
  }
  return total;
}

// How many values the built-in may take. Nothing if the stage does not have it.
std::optional<Count> count_in(const Module& module, SpecializedValues& specialized, const EntryPoint& entry_point,
                              Word built_in, Word component) {
  const Stage stage = entry_point.stage();
  if (built_in == spv::BuiltInInvocationId) {
    if (stage != Stage::TessellationControl && stage != Stage::Geometry) return std::nullopt;
    const Instruction* mode = module.execution_mode(
        entry_point, stage == Stage::Geometry ? spv::ExecutionModeInvocations : spv::ExecutionModeOutputVertices);
    return mode ? mode->operand(2) : 0;
  }
  if (stage != Stage::Compute && stage != Stage::Task && stage != Stage::Mesh) return std::nullopt;
  Count most = 0;
  for (const WorkgroupSize& workgroup : possible_workgroup_sizes(module, entry_point)) {
    const Count count = count_in(workgroup, specialized, built_in, component);
    if (count == 0) return 0;
    most = std::max(most, count);
  }
  return most;
}

}  // namespace

Range built_in_range(const Module& module, SpecializedValues& specialized, Word built_in, Word component) {
  // Vulkan promises subgroups of at most 128.
  if (built_in == spv::BuiltInSubgroupLocalInvocationId) return {0, 127};
  if (built_in == spv::BuiltInSubgroupSize) return {1, 128};
  if (component > 2 || (built_in != spv::BuiltInLocalInvocationId && built_in != spv::BuiltInLocalInvocationIndex &&
                        built_in != spv::BuiltInInvocationId)) {
    return {};
  }
  Count most = 0;
  for (const EntryPoint& entry_point : module.entry_points()) {
    const std::optional<Count> count = count_in(module, specialized, entry_point, built_in, component);
    if (count == Count{0}) return {};
    most = std::max(most, count.value_or(0));
  }
  return most == 0 || most >= Range::kSpan ? Range{} : Range{0, static_cast<int64_t>(most) - 1};
}

}  // namespace spvguard
