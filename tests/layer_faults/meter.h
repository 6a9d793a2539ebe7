// Counts allocations, and makes chosen ones fail.
#pragma once

#include <atomic>
#include <cstdint>

namespace spvguard::test {

// Watches an allocator, and says which of its allocations fail.
struct Meter {
  static constexpr int64_t kNever = INT64_MAX;

  // Counts allocations from 0 again. Those from `first` to `last` fail.
  void fail(int64_t first, int64_t last) {
    allocations = 0;
    first_failure = first;
    last_failure = last;
  }

  // Its atomics are relaxed, so that they hide no race from ThreadSanitizer.
  bool grants() {
    constexpr auto kOrder = std::memory_order_relaxed;
    const int64_t number = allocations.fetch_add(1, kOrder);
    return number < first_failure.load(kOrder) || number > last_failure.load(kOrder);
  }
  void count(int64_t bytes) { live_bytes.fetch_add(bytes, std::memory_order_relaxed); }

  std::atomic<int64_t> allocations = 0, first_failure = kNever, last_failure = kNever, live_bytes = 0;
};

// The metered layer exports this, for dlsym.
extern "C" Meter* spvguard_test_meter();

}  // namespace spvguard::test
