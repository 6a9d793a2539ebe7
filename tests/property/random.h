// Random choices that a seed repeats.
#pragma once

#include <spvguard/words.h>

#include <initializer_list>
#include <iterator>
#include <random>

namespace spvguard::property {

// The standard distributions differ between libraries, so this uses only the engine.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  Word word() { return static_cast<Word>(engine_()); }
  Word below(size_t count) { return static_cast<Word>(engine_() % count); }
  Word between(Word least, Word most) { return least + below(most - least + 1); }
  bool percent(Word chance) { return below(100) < chance; }

  // A word within `distance` of `middle`, with wrapping.
  Word near(Word middle, Word distance) { return middle - distance + below(2 * distance + 1); }

  // A word near where arithmetic wraps, or where an index times a stride wraps back into its array.
  Word edge() { return near(pick({0U, 0U, 1U << 31, 1U << 31, 1U << 30, 1U << 29, 1U << 16, 1U << 8}), 3); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return std::data(choices)[below(choices.size())];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace spvguard::property
