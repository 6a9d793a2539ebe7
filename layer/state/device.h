// What the layer remembers about a VkDevice, and about the objects that are created on it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "layer/dispatch.h"
#include "layer/findings/status.h"
#include "layer/hooks.h"
#include "layer/report/reporter.h"
#include "layer/state/address_table.h"
#include "layer/state/device_features.h"
#include "layer/state/instance.h"
#include "layer/state/state_block.h"

namespace spvguard::layer {

struct DeferredPipelines;
struct FixedPrograms;
struct PipelineLayout;
struct SetLayout;
class HangWatch;
class Live;
class ShaderModule;
class ShaderWatch;
struct Tracker;

struct Device {
  Device(std::shared_ptr<Instance> owner, const PhysicalDevice& physical_device, DeviceFeatures enabled);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  // Warns, once, that some of the protection or reporting that was asked for is missing. With `report` on it also tells
  // `spvguard run`, which then does not call the run clean.
  void warn_incomplete(const std::string& text) const;

  // Sends the event to `spvguard run`, unless this device has already sent the same detail.
  void post_once(StatusEvent event, const std::string& detail) const;

  // Runs optional work. If memory runs out, warns once and goes on.
  template <typename Work>
  void ignore_out_of_memory(Work work) const noexcept {
    if (!run_unless_out_of_memory(work)) warn_out_of_memory();
  }
  void warn_out_of_memory() const noexcept;

  const std::shared_ptr<Instance> instance;
  const PhysicalDevice& physical;
  DeviceDispatch next;  // Set once, before any other thread knows the device.
  const DeviceFeatures features;
  const settings::Settings& settings;
  const settings::Logger log;
  const uint64_t digest;  // Covers everything that affects how a shader is rewritten on this device.

  std::atomic<uint64_t> shaders_seen = 0, shaders_changed = 0;

  std::unique_ptr<StateBlock> block;  // Null unless there is a reporter, and memory for this.
  std::unique_ptr<HangWatch> hangs;   // Null unless hangs are checked. Then there is a tracker too.
  std::unique_ptr<Tracker> tracker;   // Null unless `checks` needs to know what is bound, or which command runs.

  // Null without `report` and `checks`. It is declared before the maps below, because their records hold its slots and
  // so must be destroyed first.
  std::unique_ptr<Reporter> reporter;
  std::unique_ptr<AddressTable> addresses;  // Null unless addresses are checked.

  std::unique_ptr<FixedPrograms> fixed;  // Null unless a shader may have a fix that changes no code.
  std::unique_ptr<ShaderWatch> watch;    // Null unless a rule or a file names shaders, or a bisection is under way.

  HandleMap<VkDescriptorSetLayout, const SetLayout> set_layouts;
  HandleMap<VkPipelineLayout, const PipelineLayout> pipeline_layouts;
  HandleMap<VkShaderModule, ShaderModule> modules;
  HandleMap<VkDeferredOperationKHR, DeferredPipelines> deferred;

  std::unique_ptr<Live> live;  // Null without `live=on`.

 private:
  const bool wants_reports_;
  mutable std::atomic<bool> warned_out_of_memory_ = false;
  mutable std::mutex posted_mutex_;
  mutable std::set<std::string> posted_;
};

// Every live device, by dispatch key.
HandleMap<void*, Device>& devices();

// Finds the Device for a VkDevice or a VkQueue.
template <typename Handle>
Device& device_of(Handle handle) {
  return *devices().find(dispatch_key(handle));
}

// Drops the devices that the application did not destroy before their instance. Their findings are read one last time,
// while the driver still has their memory mapped.
void forget_leaked_devices(const Instance& instance) noexcept;

}  // namespace spvguard::layer
