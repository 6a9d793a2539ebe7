// A cache of one module's variants: its rewrites for pipelines that its own code does not suit.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "layer/routes/shader.h"

namespace spvguard::layer {

// Any number of threads may use it. When it is full, the variant that was used least recently goes.
class Variants {
 public:
  explicit Variants(size_t module_bytes);

  // Null if no variant suits the context.
  std::shared_ptr<const Shader> find(const ShaderContext& context);

  // If another variant has the same code, this one is made to share it.
  void add(ShaderContext context, const std::shared_ptr<Shader>& shader);

 private:
  struct Variant {
    ShaderContext context;
    std::shared_ptr<const Shader> shader;

    bool suits(const ShaderContext& wanted) const;
  };

  const size_t capacity_;
  std::mutex mutex_;
  std::list<Variant> variants_;  // The most recently used is first.
};

}  // namespace spvguard::layer
