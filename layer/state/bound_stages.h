// Something for each pipeline and shader object that a command buffer has bound.
#pragma once

#include <array>
#include <bit>

#include "layer/state/stages.h"

namespace spvguard::layer {

// A Value that is value-initialized stands for nothing.
template <typename Value>
class BoundStages {
 public:
  // A pipeline takes the place of all the shader objects of its bind point, and any of those takes the pipeline's.
  void bind_pipeline(VkShaderStageFlags stages, const Value& value) {
    if (stages == 0) return;
    for_each(stages, [](Value& bound) { bound = {}; });
    slots_.at(std::countr_zero(stages)) = value;
    with_pipeline_ |= stages;
  }

  void bind_shader(VkShaderStageFlags stage, const Value& value) {
    if ((stage & with_pipeline_ & kGraphicsStages) != 0) bind_pipeline(kGraphicsStages, {});
    with_pipeline_ &= (stage & kGraphicsStages) != 0 ? ~kGraphicsStages : ~stage;
    for_each(stage, [&](Value& bound) { bound = value; });
  }

  void for_each(VkShaderStageFlags stages, auto visit) {
    for (; stages != 0; stages &= stages - 1) visit(slots_.at(std::countr_zero(stages)));
  }

 private:
  std::array<Value, 32> slots_{};  // By the number of a stage's bit.
  VkShaderStageFlags with_pipeline_ = 0;
};

}  // namespace spvguard::layer
