// A flat hash table from four words to one. The standard maps allocate for every entry, which is too slow here.
#pragma once

#include <spvguard/words.h>

#include <array>
#include <bit>
#include <utility>
#include <vector>

namespace spvguard {

class WordMap {
 public:
  using Key = std::array<Word, 4>;  // Its first word must not be zero.

  explicit WordMap(size_t expected_size = 0) : first_capacity_(std::bit_ceil(2 * expected_size + 16)) {}

  // Zero until it is set. The reference lasts until the next look-up.
  Word& operator[](const Key& key) {
    if (2 * size_ >= entries_.size()) grow();
    Entry& entry = entry_for(key);
    size_ += entry.key[0] == 0;
    entry.key = key;
    return entry.value;
  }

 private:
  struct Entry {
    Key key;
    Word value;
  };

  Entry& entry_for(const Key& key) {
    const uint64_t low = uint64_t{key[1]} << 32 | key[0], high = uint64_t{key[3]} << 32 | key[2];
    const uint64_t hash = (std::rotl(low * 0x9e3779b97f4a7c15, 29) ^ high) * 0xc2b2ae3d27d4eb4f;
    for (auto position = static_cast<size_t>(hash >> shift_);; ++position) {
      Entry& entry = entries_[position & (entries_.size() - 1)];
      if (entry.key[0] == 0 ||
          (entry.key[0] == key[0] && entry.key[1] == key[1] && entry.key[2] == key[2] && entry.key[3] == key[3])) {
        return entry;
      }
    }
  }

  void grow() {
    const std::vector<Entry> old =
        std::exchange(entries_, std::vector<Entry>(entries_.empty() ? first_capacity_ : 4 * entries_.size()));
    shift_ = 64 - std::countr_zero(entries_.size());
    for (const Entry& entry : old) {
      if (entry.key[0] != 0) entry_for(entry.key) = entry;
    }
  }

  size_t first_capacity_;
  std::vector<Entry> entries_;
  size_t size_ = 0;
  int shift_ = 0;
};

}  // namespace spvguard
