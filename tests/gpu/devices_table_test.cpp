// The table of tests by device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/test/results.h"

namespace spvguard::runner {
namespace {

TEST(TableOfDevices, MarksTheRowsWhereDevicesThatRanACaseDisagree) {
  const std::vector<DeviceResults> all{
      {{"One", "1.0"}, {{"same"}, {"bug"}, {"lacks"}}},
      {{"Two", "2.0"},
       {{"same"}, {"bug", Verdict::Failed}, {.name = "lacks", .verdict = Verdict::Skipped, .problems = {"x"}}}}};
  EXPECT_THAT(table_of_devices(all, 5),
              testing::HasSubstr("same   pass               pass\n"
                                 "bug    pass               FAIL               <- differs\n"
                                 "lacks  pass               skipped\n\nThe devices differ in 1 of 3."));
}

}  // namespace
}  // namespace spvguard::runner
