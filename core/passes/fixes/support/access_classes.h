// Sorts a module's accesses of workgroup memory and coherent buffers into classes, and says which classes need a
// barrier between them. A class is one way to touch one memory: reading any element of `tile`, or writing one's own.
#pragma once

#include <bitset>
#include <unordered_map>

#include "core/analysis/shared_accesses.h"
#include "core/analysis/uniformity.h"

namespace spvguard::fixes {

class AccessClasses {
 public:
  // The last class takes all accesses past the others, and conflicts with every one.
  static constexpr size_t kMost = 256;
  using Set = std::bitset<kMost>;

  AccessClasses(const Module& module, const Uniformity& uniformity, const std::unordered_set<Id>& functions);

  bool empty() const { return classes_.empty(); }
  // Empty for an instruction that is no such access.
  Set of(const Instruction& instruction) const;
  Set conflicting_with(const Set& accesses) const;
  const Set& in_buffers() const { return in_buffers_; }

 private:
  struct Class {
    uint64_t memory;
    AccessKind kind;
    Words own_element;  // As OwnElements gives it, with the function and the variable. Empty if it may touch any.
    bool operator==(const Class&) const = default;
  };

  void add_accesses(const Uniformity& uniformity, const Function& function);
  uint64_t memory_of(const Path& path) const;

  const Module& module_;
  PointerPaths paths_{module_};
  std::vector<Class> classes_;
  std::unordered_map<const Instruction*, size_t> numbers_;
  std::vector<Set> conflicts_;
  Set in_buffers_;
};

}  // namespace spvguard::fixes
