// Compares two blocks' members by their byte offsets and strides.
#include "core/analysis/aliasing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

namespace spvguard {
namespace {

constexpr uint64_t kEndless = uint64_t{1} << 40;  // More bytes than any buffer has.

// The bytes of one member: `size` bytes at offset + i * stride + j * stride' + ..., with an index and a stride for each
// array around it.
struct Placement {
  struct Repeat {
    uint64_t stride, distance;  // `distance` is in bytes, from the array's first element to its last.
  };

  uint64_t offset = 0, size = 0;
  std::vector<Repeat> repeats;

  // The bytes from the member's first to its last, leaving out each array whose stride is a multiple of `period`.
  uint64_t extent(uint64_t period) const {
    uint64_t total = size;
    for (const auto& [stride, distance] : repeats) total += period == 0 || stride % period != 0 ? distance : 0;
    return total;
  }
};

// Two members cannot overlap if one ends before the other starts. Nor can they if they interleave, as `a[i].x` and
// `a[j].y` do. That shows when offsets are taken modulo a common divisor of the longest strides.
bool may_overlap(const Placement& a, const Placement& b) {
  if (a.offset + a.extent(0) <= b.offset || b.offset + b.extent(0) <= a.offset) return false;
  std::set<uint64_t, std::greater<>> strides;
  for (const Placement* each : {&a, &b}) {
    for (const Placement::Repeat& repeat : each->repeats) strides.insert(repeat.stride);
  }
  uint64_t period = 0;
  for (const uint64_t stride : strides) {
    period = std::gcd(period, stride);
    const uint64_t b_after_a = (b.offset % period + period - a.offset % period) % period;
    if (a.extent(period) <= b_after_a && b_after_a + b.extent(period) <= period) return false;
  }
  return true;
}

// What the struct around a member says about its layout.
struct Layout {
  // The bytes up to the next member.
  uint64_t room = kEndless;
  uint64_t matrix_stride = 0;
  bool row_major = false;
};

// Walks a block by its explicit layout.
class LayoutWalk {
 public:
  LayoutWalk(const Module& module, Footprints& footprints)
      : annotations_(module.annotations()), budget_(module.budget()), footprints_(footprints) {}

  void gather_atomics(Type type, Footprint footprint, const Placement& placement, const Layout& layout) {
    if (footprint == Footprint::None) return;
    if (Footprints::is_composite(footprint)) {
      for_each_part(type, placement, layout, [&](Word member, const Placement& inner, const Layout& inner_layout) {
        gather_atomics(type.child(member), footprints_.part(footprint, member), inner, inner_layout);
      });
    } else if (footprint == Footprint::Atomic) {
      atomics_.push_back(sized(type, placement));
    }
  }

  Footprint footprint_on(Type type, const Placement& placement, const Layout& layout) {
    if (type.is_scalar() || type.is_pointer()) return footprint_on_scalar(sized(type, placement));
    Footprints::Parts parts;
    for_each_part(type, placement, layout, [&](Word member, const Placement& inner, const Layout& inner_layout) {
      parts.emplace_back(member, footprint_on(type.child(member), inner, inner_layout));
    });
    return footprints_.composite(parts);
  }

 private:
  using Visit = std::function<void(Word member, const Placement&, const Layout&)>;

  static uint64_t scalar_size(Type type) { return type.is_pointer() ? 8 : type.is_bool() ? 4 : type.width() / 8; }

  static Placement sized(Type type, Placement placement) {
    placement.size = scalar_size(type.scalar()) * type.components();
    return placement;
  }

  Footprint footprint_on_scalar(const Placement& scalar) {
    Footprint found = Footprint::None;
    for (const Placement& atomic : atomics_) {
      budget_.spend(2 + (scalar.repeats.size() + atomic.repeats.size()) * Budget::kLookUp / 2);
      // Scalars are aligned to their size, so two of one size that overlap are the same bytes.
      if (may_overlap(scalar, atomic)) {
        found = std::max(found, scalar.size == atomic.size ? Footprint::Atomic : Footprint::Overlapped);
      }
    }
    return found;
  }

  void for_each_member(Type type, const Placement& placement, const Visit& visit) {
    std::vector<uint64_t> offsets(*type.length());
    budget_.spend(offsets.size() * 4 * Budget::kLookUp);
    for (Word member = 0; member < offsets.size(); ++member) {
      offsets[member] = annotations_.member_value(type, member, spv::DecorationOffset).value_or(0);
    }
    const std::set<uint64_t> sorted(offsets.begin(), offsets.end());
    for (Word member = 0; member < offsets.size(); ++member) {
      const auto next = sorted.upper_bound(offsets[member]);
      Placement inner = placement;
      inner.offset += offsets[member];
      visit(member, inner,
            Layout{next == sorted.end() ? kEndless : *next - offsets[member],
                   annotations_.member_value(type, member, spv::DecorationMatrixStride).value_or(0),
                   annotations_.member_has(type, member, spv::DecorationRowMajor)});
    }
  }

  void for_each_part(Type type, Placement placement, const Layout& layout, const Visit& visit) {
    const Budget::DepthGuard depth_guard(budget_);
    budget_.spend(4 * Budget::kLookUp);
    if (type.is_struct()) return for_each_member(type, placement, visit);
    if (type.is_vector()) {
      for (Word component = 0; component < type.components(); ++component) {
        visit(component, placement, layout);
        placement.offset +=
            layout.row_major && layout.matrix_stride ? layout.matrix_stride : scalar_size(type.element());
      }
    } else if (type.is_array() || type.is(spv::OpTypeMatrix)) {
      const uint64_t stride = type.is_array()    ? annotations_.value(type, spv::DecorationArrayStride).value_or(0)
                              : layout.row_major ? scalar_size(type.element().scalar())
                                                 : layout.matrix_stride;
      if (stride != 0) {
        // However an array is specialized, it ends before the next member.
        const uint64_t count = std::min(type.length().value_or(kEndless), (layout.room + stride - 1) / stride);
        if (count > 1) placement.repeats.push_back({stride, (count - 1) * stride});
      }
      visit(0, placement, layout);
    }
  }

  const Annotations& annotations_;
  Budget& budget_;
  Footprints& footprints_;
  std::vector<Placement> atomics_;
};

}  // namespace

Footprint footprint_on_alias(const Module& module, Footprints& footprints, Type original, Footprint footprint,
                             Type view) {
  for (; original.is_array(); original = original.element()) footprint = footprints.part(footprint, 0);
  if (view.innermost().id() != original.id()) {
    LayoutWalk walk(module, footprints);
    walk.gather_atomics(original, footprint, {}, {});
    footprint = walk.footprint_on(view.innermost(), {}, {});
  }
  for (; view.is_array(); view = view.element()) footprint = footprints.composite({{0, footprint}});
  return footprint;
}

}  // namespace spvguard
