// Reads the fixes' names, and notes whether any shader of a draw has a barrier.
#include "layer/fixes/fixed_programs.h"

#include "layer/state/stages.h"

namespace spvguard::layer {

LayerFixes LayerFixes::take_from(std::vector<std::string>& fixes) {
  return {std::erase(fixes, "barrier_before") != 0, std::erase(fixes, "barrier_after") != 0,
          std::erase(fixes, "no_optimization") != 0};
}

std::unique_ptr<FixedPrograms> FixedPrograms::create_if_needed(const settings::Settings& settings) {
  std::vector<std::string> names = settings.possible_fixes();
  const LayerFixes possible = LayerFixes::take_from(names);
  if (!possible.any() && !settings.may_hide() && !settings.is_live()) return nullptr;
  auto programs = std::make_unique<FixedPrograms>();
  programs->possible = possible;
  // Zink, for one, makes a pipeline after its pass has begun. If every shader will get the barrier, none need be
  // missed.
  names = settings.general().options.fixes;
  programs->draws_need_barrier_before = LayerFixes::take_from(names).barrier_before && !settings.may_leave_out();
  return programs;
}

FixedPrograms::Map::NewEntry FixedPrograms::entry_for(VkShaderStageFlags stages, const LayerFixes& fixes) {
  if (!fixes.any()) return {};
  if ((stages & kGraphicsStages) != 0 && fixes.barrier_before) draws_need_barrier_before = true;
  if ((stages & kGraphicsStages) != 0 && fixes.barrier_after) draws_need_barrier_after = true;
  return Map::entry_for(std::make_shared<const LayerFixes>(fixes));
}

}  // namespace spvguard::layer
