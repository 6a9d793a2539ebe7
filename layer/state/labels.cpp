// Keeps labels as a list that runs from the innermost outwards, so that copies share it.
#include "layer/state/labels.h"

#include <algorithm>

namespace spvguard::layer {

void Labels::begin(const char* name) {
  // If memory runs out it stays unnamed, so that its `end` still matches.
  if (++unnamed_ > 1 || depth_ == kDeepest) return;
  innermost_ = std::make_shared<Label>(Label{name != nullptr ? name : "", innermost_});
  --unnamed_;
  ++depth_;
}

void Labels::end() noexcept {
  if (unnamed_ != 0) {
    --unnamed_;
  } else if (innermost_) {
    innermost_ = innermost_->outer;
    --depth_;
  } else {
    ++closed_earlier_;
  }
}

LabelNames Labels::after(LabelNames earlier) const {
  earlier.resize(earlier.size() - std::min(earlier.size(), closed_earlier_) + depth_);
  auto name = earlier.rbegin();
  for (const Label* label = innermost_.get(); label != nullptr; label = label->outer.get()) *name++ = label->name;
  earlier.resize(std::min(earlier.size(), kDeepest));
  return earlier;
}

}  // namespace spvguard::layer
