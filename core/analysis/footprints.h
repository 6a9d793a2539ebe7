#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/pointer_paths.h"

namespace spvguard {

// The parts of some type that atomics touch: a tree of members, in which all of an array's elements are one. Equal
// trees have equal numbers.
enum class Footprint : uint32_t {
  None,
  Overlapped,  // By an atomic of another size.
  Atomic,
  // Any other value stands for a composite.
};

class Footprints {
 public:
  using Parts = std::vector<std::pair<Word, Footprint>>;  // By ascending member. An array or matrix has only part 0.

  explicit Footprints(Budget& budget) : budget_(budget) {}

  Footprint composite(const Parts& parts);
  Footprint part(Footprint whole, Word member) const;
  // The footprint of one of a type's members, components or elements.
  Footprint part_of(Type type, Footprint whole, Word index) const { return part(whole, has_members(type) ? index : 0); }
  Footprint merge(Footprint a, Footprint b);

  // From the footprint of a path's root to that of what it points to, and back.
  Footprint narrow_to_pointee(const Module& module, Footprint of_root, const Path& path);
  Footprint widen_to_root(const Module& module, Footprint of_pointee, const Path& path);

  // Whether the type's parts are told apart.
  static bool has_members(Type type) { return type.is(spv::OpTypeStruct, spv::OpTypeVector); }
  static bool is_composite(Footprint footprint) { return footprint > Footprint::Atomic; }

 private:
  const Parts& parts_of(Footprint footprint) const;

  Budget& budget_;
  std::map<Parts, Footprint> numbers_;
  std::vector<const Parts*> composites_;
  std::map<std::pair<Footprint, Footprint>, Footprint> merged_;
  std::vector<const Step*> steps_;
};

}  // namespace spvguard
