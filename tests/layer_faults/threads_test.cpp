// Many threads at once. scripts/sanitize runs this under ThreadSanitizer.
#include <future>
#include <latch>

#include "tests/layer/live_client.h"
#include "tests/layer_faults/fixture.h"

namespace spvguard::test {
namespace {

constexpr Word kThreads = 8, kRounds = 12;

class Threads : public FaultTest, public testing::WithParamInterface<bool> {
 protected:
  Threads() {
    if (!GetParam()) set("report", "none");
    set("log", "info");
    set("dump_dir", folder / "dumps");
  }

  // In each round some threads have the same shaders, and some have others.
  void on_all_threads(const Client& host, const std::function<void(Client&, const Shaders&, Word turn)>& body) {
    std::latch start{kThreads};
    std::vector<std::future<void>> threads(kThreads);
    for (Word thread = 0; thread < kThreads; ++thread) {
      threads[thread] = std::async(std::launch::async, [&, thread] {
        start.arrive_and_wait();
        for (Word round = 0; round < kRounds; ++round) {
          Client client{host.connection()};
          const Shaders variant = shaders.variant(round * kThreads + thread % 3);
          body(client, variant, round + thread);
          EXPECT_EQ(submit_overrun(client, variant), GetParam());
        }
      });
    }
    for (auto& thread : threads) thread.get();
    if (GetParam()) {
      EXPECT_EQ(reported_hits(), kThreads * kRounds);
    }
    EXPECT_THAT(log(), Not(HasSubstr("warning")));
  }

  static void run_workload(Client& client, const Shaders& variant, Word turn) {
    workloads()[turn % workloads().size()].run(client, variant);
  }
};

TEST_P(Threads, WithInstancesOfTheirOwn) {
  on_all_threads(Client{}, [](Client& client, const Shaders& variant, Word turn) {
    client.create_instance();
    client.create_messenger();
    client.create_device();
    run_workload(client, variant, turn);
  });
}

TEST_P(Threads, WithDevicesOfOneInstance) {
  Client host;
  host.create_instance();
  on_all_threads(host, [](Client& client, const Shaders& variant, Word turn) {
    client.create_messenger();
    client.create_device();
    run_workload(client, variant, turn);
  });
}

TEST_P(Threads, WithOneDeviceAndOneModule) {
  Client host;
  host.create_instance();
  host.create_device();
  const VkShaderModule shared = host.module(shaders.needs_layout);
  on_all_threads(host, [&](Client& client, const Shaders& variant, Word turn) {
    client.create_messenger();
    // Each length of the array needs other code.
    client.compute_pipelines({compute_info(stage_info(shared), client.pipeline_layout(turn + 1))});
    run_workload(client, variant, turn);
  });
}

TEST_P(Threads, WithSettingsThatChangeLive) {
  set_variable("HOME", folder.path());
  set("live", "on");
  Client host;
  host.create_instance();
  host.create_device();
  const VkShaderModule shared = host.module(shaders.needs_layout);
  const VkPipeline drawn = host.compute_pipelines({compute_info(stage_info(shared), host.pipeline_layout())})[0];
  std::atomic<bool> is_over = false;
  std::mutex queue;
  std::vector<std::future<void>> threads(kThreads / 2);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (Word round = 0; !is_over; ++round) {
        Client client{host.connection()};
        const VkPipeline own =
            client.compute_pipelines({compute_info(stage_info(shared), client.pipeline_layout(round % 5 + 1))})[0];
        const VkCommandBuffer commands = client.dispatches({drawn, own});
        const std::lock_guard lock(queue);
        client.submit(commands);
      }
    });
  }
  const LiveClient live(folder.path());
  for (const char* setting :
       {"bounds=clamp", "hide=all", "fixes=webgpu,barrier_after", "hide=none", "skip=all", "skip=none"}) {
    EXPECT_THAT(live.send({"set", setting}), testing::Contains(kDone)) << setting;
    EXPECT_GT(live.send({"list"}).size(), 1U);
  }
  is_over = true;
  for (auto& thread : threads) thread.get();
}

TEST_P(Threads, WithBuffersThatComeAndGo) {
  set("checks", "addresses");
  Client host;
  host.create_instance();
  host.create_device(&kAddressFeatures);
  const AddressRange* const* header = address_header_of(host.module(follows_an_address()));
  ASSERT_NE(header, nullptr);
  std::mutex queue;
  std::vector<std::future<void>> threads(kThreads);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (Word round = 0; round < 10 * kRounds; ++round) {
        Client client{host.connection()};
        const VkDeviceAddress address = client.buffer_address();
        const std::lock_guard lock(queue);
        client.submit();
        EXPECT_TRUE(covers(*header, address));
      }
    });
  }
  for (auto& thread : threads) thread.get();
  host.submit();
  EXPECT_TRUE(std::all_of(*header, *header + 1 + (*header)->begin, [](auto range) { return range.size <= 0; }));
}

INSTANTIATE_TEST_SUITE_P(Report, Threads, testing::Bool(), [](const auto& one) { return one.param ? "On" : "Off"; });

}  // namespace
}  // namespace spvguard::test
