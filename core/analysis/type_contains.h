// Tests whether a type, or any type that it is made of, has some property.
#pragma once

#include <functional>
#include <unordered_map>

#include "core/ir/module.h"

namespace spvguard {

// It remembers its answers. Structs can share their member types, so a walk that did not could take exponential time.
class TypeContains {
 public:
  explicit TypeContains(std::function<bool(Type)> test) : test_(std::move(test)) {}
  bool operator()(Type type);

 private:
  std::function<bool(Type)> test_;
  std::unordered_map<Id, bool> answers_;
};

}  // namespace spvguard
