// Loads the metered layer, whose allocations can be counted and made to fail.
#include "tests/layer_faults/fixture.h"

#include "layer/findings/report.h"

namespace spvguard::test {

FaultTest::FaultTest()
    : meter(*reinterpret_cast<decltype(&spvguard_test_meter)>(symbol_in(METERED_LAYER, "spvguard_test_meter"))()) {
  // For each instance the loader reads every manifest that it finds, which would be most of these tests' time.
  set_variable("VK_LAYER_PATH", METERED_MANIFEST_FOLDER);
  set_variable("VK_ADD_LAYER_PATH", std::nullopt);
  set_variable("XDG_DATA_DIRS", folder / "none");
  driver.has_pipeline_robustness = true;
  set("report", folder / "report");
  write_file(folder / "status", "");
  set_variable(kStatusFileVariable, folder / "status");
}

FaultTest::~FaultTest() {
  meter.fail(Meter::kNever, Meter::kNever);
  EXPECT_EQ(driver.objects.size(), 0);
  EXPECT_EQ(driver.bad_destructions, 0);
}

uint64_t FaultTest::reported_hits() const {
  const ReportContents contents = read_report(folder / "report");
  EXPECT_EQ(contents.error, "");
  uint64_t hits = 0;
  for (const Finding& finding : contents.findings) hits += finding.hits;
  return hits;
}

void FaultTest::reject_rewritten_code() {
  driver.on_compile = [this](WordSpan words) {
    return shaders.is_original(words) ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED;
  };
}

bool covers(const AddressRange* table, VkDeviceAddress address) {
  return std::any_of(table + 1, table + 1 + table->begin, [&](const AddressRange& range) {
    return range.size > 0 && address - range.begin < static_cast<uint64_t>(range.size);
  });
}

size_t open_files() { return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}); }

}  // namespace spvguard::test
