// The table that the hooks of a draw look their objects up in.
#include "layer/state/handle_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>

namespace spvguard::layer {
namespace {

void add(HandleTable<uint64_t>& table, uint64_t handle) {
  table.make_room(1);
  table.insert(handle, std::make_shared<uint64_t>(handle));
}

TEST(HandleTable, AgreesWithAMapThatCountsReferences) {
  HandleTable<uint64_t> table;
  std::map<uint64_t, int> references;
  std::mt19937 random(1);  // NOLINT(*-msc*, bugprone-random-generator-seed): the test must repeat.
  for (int step = 0; step < 200'000; ++step) {
    const uint64_t handle = 1 + random() % 500;
    int& count = references[handle];
    const uint64_t* found = table.find(handle);
    ASSERT_EQ(found != nullptr ? *found : 0, count != 0 ? handle : 0);
    if (random() % 5 < 2) {
      add(table, handle);
      ++count;
    } else {
      ASSERT_EQ(table.erase(handle) != nullptr, count == 1);
      count = std::max(count - 1, 0);
    }
  }
}

TEST(HandleTable, NeverLosesAnEntryWhileOthersComeAndGo) {
  HandleTable<uint64_t> table;
  for (uint64_t handle = 1; handle <= 25; ++handle) add(table, 1000 * handle);
  const std::jthread writer([&](const std::stop_token& stop) {
    for (uint64_t next = 1'000'000; !stop.stop_requested(); ++next) {
      add(table, next);
      if (next % 64 != 0) table.erase(next - 5);
    }
  });
  for (uint64_t step = 0; step < 2'000'000; ++step) {
    const uint64_t handle = 1000 * (1 + step % 25), *found = table.find(handle);
    ASSERT_TRUE(found != nullptr && *found == handle);
  }
}

}  // namespace
}  // namespace spvguard::layer
