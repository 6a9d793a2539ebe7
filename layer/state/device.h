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
#include "layer/state/device_features.h"
#include "layer/state/instance.h"

namespace spvguard::layer {

struct DeferredPipelines;
struct PipelineLayout;
struct SetLayout;
class ShaderModule;

struct Device {
  Device(std::shared_ptr<Instance> owner, const PhysicalDevice& physical_device, DeviceFeatures enabled);

  // Says once that something goes without the protection or the reporting that was asked for. A run with `report`
  // then cannot count as clean.
  void warn_of_gap(const std::string& text) const;

  // Posts the event, unless this device has already.
  void post_once(StatusEvent event, const std::string& detail) const;

  // For work that the application's call must outlast, and without which such a thing would go unsaid or undone.
  template <typename Work>
  void or_gap(Work work) const noexcept {
    if (!best_effort(work)) warn_of_shortage();
  }

  const std::shared_ptr<Instance> instance;
  const PhysicalDevice& physical;
  DeviceDispatch next;  // Set once, before any other thread knows the device.
  const DeviceFeatures features;
  const settings::Settings& settings;
  const settings::Logger log;
  const uint64_t digest;  // Of all that decides which code a shader becomes on this device.

  std::atomic<uint64_t> shaders_seen = 0, shaders_changed = 0;

  // Null unless findings are reported. It must outlive the records below, which hold its slots.
  std::unique_ptr<Reporter> reporter;

  HandleMap<VkDescriptorSetLayout, const SetLayout> set_layouts;
  HandleMap<VkPipelineLayout, const PipelineLayout> pipeline_layouts;
  HandleMap<VkShaderModule, ShaderModule> modules;
  HandleMap<VkDeferredOperationKHR, DeferredPipelines> deferred;

 private:
  void warn_of_shortage() const noexcept;

  const bool wants_reports_;
  mutable std::atomic<bool> warned_of_shortage_ = false;
  mutable std::mutex posted_mutex_;
  mutable std::set<std::string> posted_;
};

// By dispatch key.
HandleMap<void*, Device>& devices();

// Takes a device or a queue.
template <typename Handle>
Device& device_of(Handle handle) {
  return *devices().find(dispatch_key(handle));
}

// Forgets the devices that the application did not destroy before their instance, while their memory can still be read.
void abandon_devices(const Instance& instance) noexcept;

}  // namespace spvguard::layer
