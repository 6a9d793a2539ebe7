// The table that is made of a device's buffers.
#include "layer/state/buffer_ranges.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

namespace spvguard::test {
namespace {

using layer::BufferRanges;
using Table = std::vector<AddressRange>;

void add_buffer(BufferRanges& ranges, uint64_t buffer, uint64_t address, uint64_t size, uint64_t memory = 1) {
  ranges.create(buffer, size);
  ranges.bind(buffer, memory);
  ranges.set_address(buffer, address);
}

TEST(BufferRanges, JoinBuffersThatOverlapAndNotThoseThatTouch) {
  BufferRanges ranges;
  add_buffer(ranges, 1, 300, 50);
  add_buffer(ranges, 2, 100, 100);
  add_buffer(ranges, 3, 120, 10);
  add_buffer(ranges, 4, 190, 110);
  ranges.create(5, 1000);
  EXPECT_EQ(ranges.take_table(), (Table{{2, 0}, {100, 200}, {300, 50}}));
  ranges.set_address(1, 300);
  ranges.destroy(5);
  EXPECT_FALSE(ranges.has_changed());
}

TEST(BufferRanges, KeepADestroyedBufferUntilItsAddressesAreUsedAgain) {
  BufferRanges ranges;
  add_buffer(ranges, 1, 100, 50);
  add_buffer(ranges, 2, 100, 50);
  add_buffer(ranges, 3, 200, 50, 7);
  ranges.destroy(1);
  ranges.free(7);
  EXPECT_EQ(ranges.take_table(), (Table{{2, 0}, {100, 50}, {200, -50}}));
  ranges.destroy(3);
  add_buffer(ranges, 3, 240, 20);
  EXPECT_EQ(ranges.take_table(), (Table{{2, 0}, {100, 50}, {240, 20}}));
}

TEST(BufferRanges, ForgetAllButTheLastDestroyed) {
  BufferRanges ranges;
  for (uint64_t buffer = 1; buffer <= 3 * BufferRanges::kDestroyedKept; ++buffer) {
    add_buffer(ranges, buffer, 10 * buffer, 5);
    ranges.destroy(buffer);
  }
  const Table table = ranges.take_table();
  ASSERT_EQ(table.size(), 1 + BufferRanges::kDestroyedKept);
  EXPECT_EQ(table[1], (AddressRange{10 * (2 * BufferRanges::kDestroyedKept + 1), -5}));
}

TEST(BufferRanges, CoverExactlyTheBytesOfTheBuffersThatExist) {
  constexpr uint64_t kSpace = 600;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  BufferRanges ranges;
  std::map<uint64_t, AddressRange> live;
  for (int step = 0; step < 3000; ++step) {
    const uint64_t buffer = 1 + random() % 24;
    if (live.erase(buffer) != 0) {
      ranges.destroy(buffer);
    } else {
      live[buffer] = {10 + 10 * (random() % 50), static_cast<int64_t>(10 + 10 * (random() % 4))};
      add_buffer(ranges, buffer, live[buffer].begin, static_cast<uint64_t>(live[buffer].size));
    }
    if (step % 7 != 0) continue;
    std::vector<bool> expected(kSpace), actual(kSpace);
    const auto mark = [](std::vector<bool>& bytes, AddressRange range) {
      for (int64_t at = 0; at < range.size; ++at) bytes.at(range.begin + static_cast<uint64_t>(at)) = true;
    };
    for (const auto& [handle, range] : live) mark(expected, range);
    const Table table = ranges.take_table();
    uint64_t end = 0;
    for (const AddressRange& range : std::span(table).subspan(1)) {
      ASSERT_GE(range.begin, end);
      end = range.begin + static_cast<uint64_t>(std::abs(range.size));
      mark(actual, range);
    }
    ASSERT_EQ(actual, expected) << "at step " << step;
  }
}

}  // namespace
}  // namespace spvguard::test
