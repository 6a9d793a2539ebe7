// Two classes conflict if they are of one memory, one writes, they are not both atomic, and they may be of different
// invocations' elements.
#include "core/passes/fixes/support/access_classes.h"

#include <algorithm>

#include "core/analysis/own_elements.h"
#include "core/analysis/workgroup_size.h"

namespace spvguard::fixes {

AccessClasses::AccessClasses(const Module& module, const Uniformity& uniformity,
                             const std::unordered_set<Id>& functions)
    : module_(module) {
  for (const Function& function : module.functions()) {
    if (functions.contains(function.id())) add_accesses(uniformity, function);
  }
  for (const Class& one : classes_) {
    Set& conflicts = conflicts_.emplace_back().set(kMost - 1);
    for (size_t number = 0; const Class& other : classes_) {
      const auto both = static_cast<uint32_t>(one.kind | other.kind);
      conflicts[number++] = one.memory == other.memory &&
                            ((both & kPlainWrite) != 0 || both == (kPlainRead | kAtomicWrite)) &&
                            (one.own_element.empty() || one.own_element != other.own_element);
    }
  }
  conflicts_.resize(kMost, Set().set());
}

// Variables at one binding are one buffer. Workgroup blocks all alias, and any two addresses may be equal.
uint64_t AccessClasses::memory_of(const Path& path) const {
  const Id root = path.root->id();
  if (!path.root->is(spv::OpVariable) ||
      (path.storage_class == spv::StorageClassWorkgroup && module_.type_of(root).pointee().is_block())) {
    return uint64_t{1} << 63 | path.storage_class;
  }
  const std::optional<Word> binding = module_.annotations().value(root, spv::DecorationBinding);
  const Word set = module_.annotations().value(root, spv::DecorationDescriptorSet).value_or(0);
  return binding ? (uint64_t{set} + 1) << 32 | *binding : root;
}

void AccessClasses::add_accesses(const Uniformity& uniformity, const Function& function) {
  std::optional<OwnElements> own;
  const std::vector<EntryPoint> entry_points = module_.entry_points();
  module_.budget().spend(entry_points.size());
  if (const auto entry = std::ranges::find(entry_points, function.id(), &EntryPoint::function);
      entry != entry_points.end()) {
    // It matters only which axes may be longer than 1.
    std::array<uint32_t, 3> shape{1, 1, 1};
    for (const WorkgroupSize& size : possible_workgroup_sizes(module_, *entry)) {
      for (Word axis = 0; axis < 3; ++axis) shape[axis] = size.fixed(axis) == 1 ? shape[axis] : 2;
    }
    own.emplace(module_, uniformity, function, shape);
  }
  for (const Instruction& instruction : function.body()) {
    if (!is_shared_access(module_, paths_, instruction)) continue;
    const Path& path = paths_.of(instruction.operand(0));
    if (!is_coherent_access(module_, instruction, path)) continue;
    Class found{memory_of(path), access_kind(module_, instruction)};
    if (own && path.root->is(spv::OpVariable)) found.own_element = own->key_of(path);
    if (!found.own_element.empty()) found.own_element.insert(found.own_element.end(), {function.id(), path.root->id()});
    module_.budget().spend(classes_.size());
    const auto number = static_cast<size_t>(std::ranges::find(classes_, found) - classes_.begin());
    if (number == classes_.size() && number < kMost - 1) classes_.push_back(std::move(found));
    numbers_[&instruction] = number;
    if (path.storage_class != spv::StorageClassWorkgroup) in_buffers_.set(number);
  }
}

AccessClasses::Set AccessClasses::of(const Instruction& instruction) const {
  const auto number = numbers_.find(&instruction);
  return number != numbers_.end() ? Set().set(number->second) : Set();
}

AccessClasses::Set AccessClasses::conflicting_with(const Set& accesses) const {
  Set all;
  if (accesses.none()) return all;
  module_.budget().spend(classes_.size());
  for (size_t number = 0; number < classes_.size(); ++number) {
    if (accesses[number]) all |= conflicts_[number];
  }
  return accesses[kMost - 1] ? conflicts_.back() : all;
}

}  // namespace spvguard::fixes
