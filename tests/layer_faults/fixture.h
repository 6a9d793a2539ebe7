// The fixture for tests that starve the layer or make the driver fail.
#pragma once

#include "layer/findings/status.h"
#include "tests/layer/fixture.h"
#include "tests/layer_faults/meter.h"
#include "tests/layer_faults/workloads.h"

namespace spvguard::test {

// Runs the metered layer on the test driver, with `report` on.
class FaultTest : public TestDriverTest {
 protected:
  FaultTest();
  ~FaultTest() override;  // The driver must be left with no object.

  RunStatus status() const { return read_status(folder / "status"); }
  uint64_t reported_hits() const;

  // Makes the driver refuse to compile anything that the layer has changed.
  void reject_rewritten_code();

  Meter& meter;
  const Shaders shaders;
};

size_t open_files();

// Whether a shader that searches the table would find the address in a buffer that exists.
bool covers(const AddressRange* table, VkDeviceAddress address);

}  // namespace spvguard::test
