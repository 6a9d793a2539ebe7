// Makes each allocation fail in turn, both the layer's own and those from the application's callbacks.
#include <spirv/unified1/spirv.hpp>

#include "tests/layer_faults/fixture.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace spvguard::test {
namespace {

// An application's allocator. The loader's allocations fail only on request, since its faults are not under test.
class Callbacks {
 public:
  Meter meter;
  bool fails_for_loader = false;
  const VkAllocationCallbacks table{
      this, [](void* self, size_t size, size_t, auto) { return static_cast<Callbacks*>(self)->resize(nullptr, size); },
      [](void* self, void* memory, size_t size, size_t, auto) {
        return static_cast<Callbacks*>(self)->resize(memory, size);
      },
      [](void* self, void* memory) { static_cast<Callbacks*>(self)->resize(memory, 0); }};

 private:
  void* resize(void* old, size_t size) {
    if (size != 0 && (fails_for_loader || size == kObjectBytes) && !meter.grants()) return nullptr;
    std::vector<char> block = old != nullptr ? std::move(blocks_.at(old)) : std::vector<char>{};
    blocks_.erase(old);
    meter.count(static_cast<int64_t>(size) - std::ssize(block));
    if (size == 0) return nullptr;
    block.resize(size);
    void* memory = block.data();
    blocks_[memory] = std::move(block);
    return memory;
  }

  std::map<void*, std::vector<char>> blocks_;
};

class Shortage : public FaultTest {
 protected:
  using Program = std::function<void(Client&, const Shaders&)>;

  // Runs the program once for each of its allocations, with that one failing; and again with all from there on failing.
  void sweep(Meter& failing, const Connection& connection, const Program& program) {
    attempt(failing, Meter::kNever, Meter::kNever, connection, program);
    const Outcome usual = attempt(failing, Meter::kNever, Meter::kNever, connection, program);
    ASSERT_GT(usual.allocations, 0);
    ASSERT_FALSE(usual.ran_out);
    bool ever_ran_out = false;
    for (int64_t first = 0; first < usual.allocations && !HasFailure(); ++first) {
      for (const int64_t last : {first, Meter::kNever}) {
        SCOPED_TRACE("allocation " + std::to_string(first) + (last == first ? " fails" : " and all later ones fail"));
        const Outcome outcome = attempt(failing, first, last, connection, program);
        compare(outcome, usual);
        ever_ran_out |= outcome.ran_out;
      }
    }
    EXPECT_TRUE(ever_ran_out);
    RecordProperty("allocations", static_cast<int>(usual.allocations));
  }

  // The layer's log must then say something, and with `report` its status too.
  bool warned_of_lost_protection() const { return !log().empty() && (!reports || !status().gaps.empty()); }

  Callbacks callbacks;
  bool reports = true;
  bool varies_hashes = true;  // The layer logs each text once, so only a new shader warns again.

 private:
  struct Outcome {
    bool ran_out = false;
    std::vector<size_t> code_sizes;
    int64_t allocations = 0, layer_bytes = 0, application_bytes = 0;
    size_t objects = 0, files = 0;
  };

  Outcome attempt(Meter& failing, int64_t first, int64_t last, Connection connection, const Program& program) {
    static Word variants = 0;
    const Shaders variant = shaders.variant(varies_hashes ? ++variants : 0);
    for (const char* file : {"log", "status"}) write_file(folder / file, "");
    driver.compiled.clear();
    Outcome outcome;
    connection.on_code = [&](const void* handle) {
      EXPECT_EQ(driver.objects.at(reinterpret_cast<uint64_t>(handle)).has_own_allocator,
                connection.allocator != nullptr);
      outcome.code_sizes.push_back(driver.code_of(handle).front().size());
      if (shaders.is_original(driver.code_of(handle).front())) original_seen_ = true;
    };
    original_seen_ = false;
    failing.fail(first, last);
    try {
      Client client{connection};
      program(client, variant);
    } catch (const OutOfMemory&) {
      outcome.ran_out = true;
    }
    outcome.allocations = failing.allocations;
    failing.fail(Meter::kNever, Meter::kNever);
    outcome.layer_bytes = meter.live_bytes;
    outcome.application_bytes = callbacks.meter.live_bytes;
    outcome.objects = driver.objects.size();
    outcome.files = open_files();
    return outcome;
  }

  void compare(const Outcome& outcome, const Outcome& usual) const {
    EXPECT_LE(outcome.layer_bytes, usual.layer_bytes);
    EXPECT_EQ(outcome.application_bytes, usual.application_bytes);
    EXPECT_EQ(outcome.objects, usual.objects);
    EXPECT_EQ(outcome.files, usual.files);
    EXPECT_EQ(driver.bad_destructions, 0);
    if (original_seen_) {
      EXPECT_TRUE(warned_of_lost_protection()) << "a shader lost its guards in silence";
    } else if (!outcome.ran_out && outcome.code_sizes != usual.code_sizes) {
      EXPECT_TRUE(!status().gaps.empty() || !log().empty()) << "a shader became other code in silence";
    }
  }

  bool original_seen_ = false;
};

void start(Client& client, const Shaders& shaders) {
  client.create_instance();
  client.create_messenger();
  VkPhysicalDeviceShaderObjectPropertiesEXT objects{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &objects};
  if (client.api_version >= VK_API_VERSION_1_1) vkGetPhysicalDeviceProperties2(client.physical, &properties);
  client.create_device();
  client.module(shaders.plain);
}

TEST_F(Shortage, WhileStarting) { sweep(meter, {}, start); }

TEST_F(Shortage, OfTheApplicationsMemoryWhileStarting) {
  // For Vulkan 1.0 the layer adds to the instance, and makes a second attempt without.
  for (const uint32_t version : {VK_API_VERSION_1_3, VK_API_VERSION_1_0}) {
    sweep(callbacks.meter, {.allocator = &callbacks.table, .api_version = version}, start);
  }
}

TEST_F(Shortage, WhileReadingSettingsAndFiles) {
  write_file(folder / "profiles/game.toml", "[[rule]]\nstage = ['compute']\nfixes = 'loop_limit'\nbounds = 'clamp'\n");
  write_file(folder / "vk_layer_settings.txt", "spvguard_rewrite.profile = " + (folder / "profiles").string());
  write_file(folder / "replacements/0123456789abcdef.spv", as_bytes(shaders.plain));
  set_variable("VK_LAYER_SETTINGS_PATH", folder.path());
  set("replace_dir", folder / "replacements");
  set("dump_dir", folder / "dumps");
  sweep(meter, {}, start);
  for (const auto& file : std::filesystem::directory_iterator{folder / "dumps"}) {
    EXPECT_EQ(file.path().extension(), ".spv");
  }
}

// Repeats the entry point under another name, so that a finding's JSON has a nested array.
Shaders with_second_entry_point(Shaders shaders) {
  constexpr size_t kHeaderWords = 5, kNameWord = 3;
  Words& words = shaders.plain;
  auto entry = words.begin() + kHeaderWords;
  while ((*entry & spv::OpCodeMask) != spv::OpEntryPoint) entry += *entry >> spv::WordCountShift;
  Words copy(entry, entry + (*entry >> spv::WordCountShift));
  ++copy[kNameWord];
  words.insert(entry + std::ssize(copy), copy.begin(), copy.end());
  return shaders;
}

TEST_F(Shortage, NeverLosesAFindingInSilence) {
  varies_hashes = false;  // The report remembers each site for good.
  Client host;
  host.create_instance();
  host.create_messenger();
  for (Meter* failing : {&meter, &callbacks.meter}) {
    Connection connection = host;
    if (failing != &meter) connection.allocator = &callbacks.table;
    sweep(*failing, connection, [&](Client& outer, const Shaders& variant) {
      const uint64_t before = exists(folder / "report") ? reported_hits() : 0;
      driver.submissions.clear();
      {
        Client client{outer.connection()};
        client.on_code = nullptr;
        client.create_device();
        submit_overrun(client, with_second_entry_point(variant));
      }
      const bool whole = reported_hits() == before + 1 && driver.submissions.back().size() == 2;
      EXPECT_TRUE(whole || !status().gaps.empty());
    });
  }
  EXPECT_THAT(read_file(folder / "report"), testing::HasSubstr("also_in"));
}

TEST_F(Shortage, NeverStopsAGoodAddressOrAcceptsABadOneInSilence) {
  varies_hashes = false;
  const Words module = follows_an_address();
  Client host;
  host.create_instance();
  int checked = 0;
  sweep(meter, host, [&](Client& client, const Shaders&) {
    client.on_code = nullptr;
    client.create_device(&kAddressFeatures);
    const VkDeviceAddress early = client.buffer_address();
    const AddressRange* const* header = address_header_of(client.module(module));
    client.submit();
    const VkDeviceAddress late = client.buffer_address();
    client.submit();
    if (header != nullptr) {
      EXPECT_TRUE(covers(*header, early) && covers(*header, late));
    }
    const bool is_checked = header != nullptr && !covers(*header, kNullAddresses);
    EXPECT_TRUE(is_checked || !status().gaps.empty());
    checked += is_checked;
  });
  EXPECT_GT(checked, 0);
}

TEST_F(Shortage, LeavesNothingOfADeviceThatOutlivesItsInstance) {
  {
    Client warm_up;
    start(warm_up, shaders);
  }
  const int64_t settled = meter.live_bytes;
  {
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler on_purpose;  // The loader's and the driver's parts of the device do leak.
#endif
    Gpu gpu;
    gpu.leak_device();
    meter.fail(0, Meter::kNever);
  }
  EXPECT_EQ(meter.live_bytes, settled);
  driver.objects.clear();
}

enum class Mode : uint8_t { Plain, Reporting, Rejecting };

class RouteShortage : public Shortage, public testing::WithParamInterface<std::tuple<Workload, Mode>> {
 protected:
  void sweep_route(Meter& failing, const VkAllocationCallbacks* allocator) {
    const Mode mode = std::get<Mode>(GetParam());
    reports = mode != Mode::Plain;
    if (!reports) set("report", "none");
    if (mode == Mode::Rejecting) reject_rewritten_code();
    Client host{{.allocator = allocator}};
    host.create_instance();
    callbacks.fails_for_loader = true;
    sweep(failing, host, [&](Client& client, const Shaders& variant) {
      client.create_device();
      std::get<Workload>(GetParam()).run(client, variant);
    });
  }
};

TEST_P(RouteShortage, OfTheLayersMemory) { sweep_route(meter, nullptr); }

TEST_P(RouteShortage, OfTheApplicationsMemory) { sweep_route(callbacks.meter, &callbacks.table); }

std::string case_name(const testing::TestParamInfo<RouteShortage::ParamType>& info) {
  const auto mode = static_cast<size_t>(std::get<Mode>(info.param));
  return std::string{std::get<Workload>(info.param).name} + std::array{"", "Reporting", "Rejected"}[mode];
}

INSTANTIATE_TEST_SUITE_P(Each, RouteShortage,
                         testing::Combine(testing::ValuesIn(workloads().begin(), workloads().end()),
                                          testing::Values(Mode::Plain, Mode::Reporting, Mode::Rejecting)),
                         case_name);

}  // namespace
}  // namespace spvguard::test
