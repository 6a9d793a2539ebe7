// Describes which parts of a type atomics touch. We call that their footprint on the type.
//
//     struct { uint a; uvec2 b[8]; } s;    atomicAdd(s.b[i].y, 1);    has the footprint    {b: {any element: {y}}}
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/pointer_paths.h"

namespace spvguard {

// A handle to a tree of members, in which all the elements of an array count as one. Equal trees have equal handles.
enum class Footprint : uint32_t {
  None,
  Overlapped,  // A scalar that shares bytes with an atomic of another size.
  Atomic,
  // Any other value stands for a composite.
};

// Makes and combines footprints, and owns their trees.
class Footprints {
 public:
  using Parts = std::vector<std::pair<Word, Footprint>>;  // By ascending member. An array or matrix has only part 0.

  explicit Footprints(Budget& budget) : budget_(budget) {}

  Footprint composite(const Parts& parts);
  Footprint part(Footprint whole, Word member) const;
  // The footprint of one of a type's members, components or elements.
  Footprint part_of(Type type, Footprint whole, Word index) const { return part(whole, has_members(type) ? index : 0); }
  Footprint merge(Footprint a, Footprint b);

  // The first takes a footprint on a path's root and gives the part that the path points to. The second is its inverse.
  Footprint narrow_to_pointee(const Module& module, Footprint of_root, const Path& path);
  Footprint widen_to_root(const Module& module, Footprint of_pointee, const Path& path);

  // True for a struct or a vector, where each part has a footprint of its own.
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
