// Tells code in any function whether it runs in a helper invocation.
//
// It is a private variable and not the built-in, because another stage may call the same function, and because the
// built-in need not change when an invocation is demoted.
#pragma once

#include "core/ir/builder.h"

namespace spvguard {

class HelperFlag {
 public:
  explicit HelperFlag(Module& module) : module_(module) {}

  Id load(Builder& b);

  // Adds the code that sets it. Returns false if a fragment shader's function is another stage's entry point too. That
  // may not read the built-in, and so always counts as a helper.
  bool finish();

 private:
  Module& module_;
  Id variable_ = 0;
};

}  // namespace spvguard
