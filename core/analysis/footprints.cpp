// Interns and merges footprints, and maps them along access chains.
#include "core/analysis/footprints.h"

#include <algorithm>
#include <utility>

namespace spvguard {
namespace {

constexpr uint32_t kFirstComposite = static_cast<uint32_t>(Footprint::Atomic) + 1;

// The members that a step may choose: one, or all of a vector's.
std::pair<Word, Word> members_chosen(const Module& module, const Step& step) {
  if (!Footprints::has_members(step.container)) return {0, 1};
  const uint64_t count = *step.container.length(), index = module.constant_value(step.index).value_or(count);
  return index < count ? std::pair<Word, Word>(index, index + 1) : std::pair<Word, Word>(0, count);
}

}  // namespace

const Footprints::Parts& Footprints::parts_of(Footprint footprint) const {
  return *composites_[static_cast<uint32_t>(footprint) - kFirstComposite];
}

Footprint Footprints::composite(const Parts& parts) {
  budget_.spend(4 * Budget::kLookUp + 4 * parts.size());
  Parts touched = parts;
  std::erase_if(touched, [](const auto& part) { return part.second == Footprint::None; });
  if (touched.empty()) return Footprint::None;
  const auto [entry, is_new] =
      numbers_.try_emplace(std::move(touched), static_cast<Footprint>(kFirstComposite + composites_.size()));
  if (is_new) composites_.push_back(&entry->first);
  return entry->second;
}

Footprint Footprints::part(Footprint whole, Word member) const {
  // An atomic on a whole vector, which some devices have, overlaps each of its components.
  if (!is_composite(whole)) return std::min(whole, Footprint::Overlapped);
  const Parts& parts = parts_of(whole);
  const auto found = std::ranges::lower_bound(parts, member, {}, &Parts::value_type::first);
  return found != parts.end() && found->first == member ? found->second : Footprint::None;
}

Footprint Footprints::merge(Footprint a, Footprint b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == Footprint::None || !is_composite(b)) return b;
  if (!is_composite(a)) return a;
  if (const auto known = merged_.find({a, b}); known != merged_.end()) return known->second;

  const Budget::DepthGuard depth_guard(budget_);
  Parts all, parts;
  std::ranges::merge(parts_of(a), parts_of(b), std::back_inserter(all));
  for (const auto& [member, footprint] : all) {
    if (parts.empty() || parts.back().first != member) parts.emplace_back(member, Footprint::None);
    parts.back().second = merge(parts.back().second, footprint);
  }
  return merged_[{a, b}] = composite(parts);
}

Footprint Footprints::narrow_to_pointee(const Module& module, Footprint of_root, const Path& path) {
  if (of_root == Footprint::None) return of_root;
  Footprint reached = of_root;
  path.gather_steps(steps_);
  budget_.spend(steps_.size());
  for (const Step* step : steps_) {
    const Footprint whole = std::exchange(reached, Footprint::None);
    for (auto [member, end] = members_chosen(module, *step); member < end; ++member) {
      reached = merge(reached, part(whole, member));
    }
  }
  return reached;
}

Footprint Footprints::widen_to_root(const Module& module, Footprint of_pointee, const Path& path) {
  Footprint whole = of_pointee;
  for (const Step* step = path.last; step; step = step->previous) {
    Parts parts;
    for (auto [member, end] = members_chosen(module, *step); member < end; ++member) parts.emplace_back(member, whole);
    whole = composite(parts);
  }
  return whole;
}

}  // namespace spvguard
