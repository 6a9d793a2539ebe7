// The layer's memory does not grow as objects are created and destroyed.
#include <cstdlib>

#include "tests/layer_faults/fixture.h"

namespace spvguard::test {
namespace {

class Cycles : public FaultTest, public testing::WithParamInterface<bool> {
 protected:
  Cycles() {
    if (!GetParam()) set("report", "none");
    set_variable(kStatusFileVariable, std::nullopt);
  }

  // Each cycle gets shaders that the layer has not seen. SPVGUARD_TEST_CYCLES overrides their number.
  void expect_flat(Word usual_cycles, const Client& host, const std::function<void(Client&, const Shaders&)>& body) {
    const char* asked = std::getenv("SPVGUARD_TEST_CYCLES");
    const Word cycles = asked != nullptr ? std::stoul(asked) : usual_cycles;
    const auto cycle = [&](Word number) {
      Client client{host.connection()};
      body(client, shaders.variant(number));
      driver.compiled.clear();
      driver.with_host_barrier.clear();
    };
    const auto held = [&] { return std::tuple{meter.live_bytes.load(), driver.objects.size(), open_files()}; };
    cycle(0);
    const auto settled = held();
    const int64_t allocations = meter.allocations;
    for (Word number = 1; number <= cycles; ++number) cycle(number);
    EXPECT_EQ(held(), settled) << "bytes, objects of the driver, and open files";
    EXPECT_GT(meter.allocations - allocations, cycles);
    EXPECT_EQ(log(), "");
  }
};

TEST_P(Cycles, OfLayoutsModulesAndPipelines) {
  Client host;
  host.create_instance();
  host.create_device();
  expect_flat(100'000, host, [](Client& client, const Shaders& variant) {
    client.compute_pipelines({compute_info(stage_info(client.module(variant.plain)), client.pipeline_layout())});
  });
}

// The original is needed if the driver rejects a pipeline. The rewritten code is the driver's to keep.
TEST_P(Cycles, AModuleCostsOneCopyOfItsCode) {
  std::string body = "result = values[index];";
  for (int line = 0; line < 2000; ++line) body += "result = result * 3 + 1;";
  const Words code = shader(body);
  Client client;
  client.create_instance();
  client.create_device();
  client.module(shaders.plain);
  const int64_t before = meter.live_bytes;
  ASSERT_NE(driver.code_of(client.module(code)).front(), code);
  const int64_t size = std::ssize(as_bytes(code));
  EXPECT_GE(meter.live_bytes - before, size);
  EXPECT_LT(meter.live_bytes - before, size * 5 / 4);
}

TEST_P(Cycles, OfEveryRoute) {
  Client host;
  host.create_instance();
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    // Slots that have gone into a binary stay for as long as the device.
    if (GetParam() && workload.takes_binaries) continue;
    Client owner{host.connection()};
    owner.create_device();
    expect_flat(1000, owner, workload.run);
  }
}

// The loader is slow to create devices and instances, so these run fewer cycles. A leak of one byte shows all the same.
TEST_P(Cycles, OfDevices) {
  Client host;
  host.create_instance();
  expect_flat(10'000, host, [](Client& client, const Shaders& /*variant*/) {
    client.create_device();
    VkQueue queue = VK_NULL_HANDLE;
    vkGetDeviceQueue(client.device, 0, 0, &queue);
  });
}

TEST_P(Cycles, OfInstances) {
  expect_flat(1000, Client{}, [](Client& client, const Shaders& /*variant*/) {
    client.create_instance();
    client.create_messenger();
    client.create_device();
  });
}

INSTANTIATE_TEST_SUITE_P(Report, Cycles, testing::Bool(), [](const auto& one) { return one.param ? "On" : "Off"; });

}  // namespace
}  // namespace spvguard::test
