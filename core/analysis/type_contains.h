#pragma once

#include <functional>
#include <unordered_map>

#include "core/ir/module.h"

namespace spvguard {

// Whether a type, or any that it is made of, passes a test. It remembers its answers, because structs can share their
// members so that a plain walk takes exponential time.
class TypeContains {
 public:
  explicit TypeContains(std::function<bool(Type)> test) : test_(std::move(test)) {}
  bool operator()(Type type);

 private:
  std::function<bool(Type)> test_;
  std::unordered_map<Id, bool> answers_;
};

}  // namespace spvguard
