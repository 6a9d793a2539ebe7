// What libFuzzer calls and offers, and what the targets share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" {
__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                                                      unsigned seed);
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
}
// NOLINTEND(readability-identifier-naming)

namespace spvguard::fuzz {

// Ends the run with a finding if a promise is broken.
inline void require(bool holds, const char* promise, std::string_view evidence = {}) {
  if (holds) return;
  std::fprintf(stderr, "Not true: %s\n%.*s\n", promise, static_cast<int>(evidence.size()), evidence.data());
  std::abort();
}

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  uint32_t below(size_t limit) { return static_cast<uint32_t>((engine_() >> 32) % limit); }
  bool one_in(size_t count) { return below(count) == 0; }
  uint32_t any() { return static_cast<uint32_t>(engine_() >> 32); }

  template <typename Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }

 private:
  // Knuth's MMIX. A Mersenne twister would take longer to seed than most inputs take to run.
  std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> engine_;
};

}  // namespace spvguard::fuzz
