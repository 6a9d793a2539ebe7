// Limits far above any real shader. A module past one is refused, so that no input can exhaust memory, time or the
// stack. docs/reference/limits.md lists them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace spvguard {

inline constexpr size_t kMaxModuleWords = size_t{1} << 26;  // 256 MiB.
inline constexpr uint32_t kMaxIdBound = 0x3fffff;           // SPIR-V's universal limit, which drivers may rely on.
inline constexpr uint32_t kMaxTypeNesting = 255;            // SPIR-V's limit for structs, and for a chain's indices.
inline constexpr uint32_t kMaxParameters = 4096;            // Debug lines among them count. SPIR-V's limit is 255.

// Limits the memory, work and recursion that one module may take, in proportion to its size. It counts steps and never
// reads a clock, so a module always gets the same answer.
class Budget {
 public:
  explicit Budget(size_t input_words)
      : words_left_(std::min<uint64_t>((1U << 22) + 64 * uint64_t{input_words}, kMaxModuleWords)),
        steps_left_((1U << 26) + 256 * uint64_t{input_words}) {}

  // One step costs about as much as following a pointer. A look-up in a map, or an allocation, counts as this many.
  static constexpr uint64_t kLookUp = 16;

  void add_words(size_t count) {
    if (count > words_left_) refuse_growth();
    words_left_ -= count;
  }

  // Call this for work that can grow faster than the module does, such as a search of a list inside a loop.
  void spend(uint64_t steps) {
    if (steps > steps_left_) refuse_work();
    steps_left_ -= steps;
  }

  // Every function that recurses over a type holds one of these, since a game's thread may have a small stack.
  class DepthGuard {
   public:
    explicit DepthGuard(Budget& budget) : budget_(budget) {
      if (budget.levels_left_ == 0) refuse_depth();
      --budget.levels_left_;
    }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { ++budget_.levels_left_; }

   private:
    Budget& budget_;
  };

 private:
  [[noreturn]] static void refuse_growth();
  [[noreturn]] static void refuse_work();
  [[noreturn]] static void refuse_depth();

  uint64_t words_left_, steps_left_;
  uint32_t levels_left_ = 32;
};

}  // namespace spvguard
