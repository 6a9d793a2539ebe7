// The debug labels that are open in a command buffer or on a queue.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace spvguard::layer {

using LabelNames = std::vector<std::string>;  // The outermost first.

// A copy is cheap, and keeps the labels as they were. A command buffer may close labels that an earlier one opened.
class Labels {
 public:
  static constexpr size_t kDeepest = 64;  // Any beyond this are counted but have no name.

  void begin(const char* name);
  void end() noexcept;

  // What is open, given what was open before the first `begin` or `end`.
  LabelNames after(LabelNames earlier) const;

 private:
  struct Label {
    std::string name;
    std::shared_ptr<const Label> outer;
  };

  std::shared_ptr<const Label> innermost_;
  size_t depth_ = 0, unnamed_ = 0, closed_earlier_ = 0;
};

}  // namespace spvguard::layer
