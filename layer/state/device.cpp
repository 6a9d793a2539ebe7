// Hooks vkCreateDevice and vkDestroyDevice. A device is created with the features that the settings need. If the driver
// refuses that, it is created as the application asked.
#include "layer/state/device.h"

#include <utility>

#include "layer/digest.h"
#include "layer/findings/status.h"
#include "layer/fixes/fixed_programs.h"
#include "layer/hooks.h"
#include "layer/live/live.h"
#include "layer/loader_chain.h"
#include "layer/os/text.h"
#include "layer/report/coverage.h"
#include "layer/results.h"
#include "layer/routes/shader_watch.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

using settings::Level;

uint64_t device_digest(const PhysicalDevice& physical, const DeviceFeatures& features) {
  uint64_t digest = mix(physical.digest, features.for_shaders.bits());
  const DeviceRobustness& robustness = features.robustness;
  const LeftToDriver defined = robustness.application;
  for (const bool flag :
       {defined.uniform_tails, defined.images, defined.texel_buffers, defined.cooperative_matrices, robustness.buffers,
        robustness.buffers2, robustness.per_stage, robustness.stages_alike, features.has_identifiers}) {
    digest = mix(digest, flag);
  }

  return physical.settings.may_embed_addresses() ? mix(digest, make_nonce()) : digest;
}

VkLayerDeviceCreateInfo* loader_info(const VkDeviceCreateInfo& info, VkLayerFunction function) {
  return find_loader_info<VkLayerDeviceCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, function);
}

// `first` is the result of the first attempt, which had the layer's features added.
void log_creation(const Device& device, const DeviceRequest& extended, VkResult first) {
  const std::string name = device.physical.properties.deviceName, added = join(extended.added(), ", ");
  if (first != VK_SUCCESS) {
    device.log.warning("the driver gave " + result_name(first) + " for a device with " + added +
                       ", so it was created as the application asked");
  }
  if (device.log.enabled(Level::Info)) {
    device.log.info("guarding " + name + ", with " + device.settings.describe());
    if (first == VK_SUCCESS && !added.empty()) device.log.info("turned on " + added);
    device.log.info(device.features.robustness.description);
  }
  for (const std::string& warning : device.features.warnings) device.log.once(Level::Warning, warning);
}

void create_reporter(Device& device, const VkDeviceCreateInfo& info) {
  const auto* loader = loader_info(info, VK_LOADER_DATA_CALLBACK);
  device.reporter = std::make_unique<Reporter>(device, loader != nullptr ? loader->u.pfnSetDeviceLoaderData : nullptr);
}

// The checks need the reporter's hooks to see when submissions and pipelines end, even if nothing is reported.
void start_checking(Device& device, const VkDeviceCreateInfo& info) {
  const DeviceFeatures& features = device.features;
  if (!device.reporter && (features.checks_addresses || features.tracks_commands)) create_reporter(device, info);
  if (!device.reporter) return;
  auto block = std::make_unique<StateBlock>();
  bool created = false;
  run_unless_out_of_memory([&] { created = block->create(device, features.tracks_commands); });
  if (!created) {
    block->destroy(device);
    return device.warn_incomplete(
        "there is no memory for the table of buffers and descriptors, so `checks` are not made and findings do not say "
        "where they happened");
  }
  device.block = std::move(block);
  if (features.checks_addresses) device.addresses = std::make_unique<AddressTable>(device, device.reporter->barriers);
  if (features.tracks_commands) device.tracker = std::make_unique<Tracker>(device);
}

void start_watching_for_hangs(Device& device) {
  if (!device.settings.may_check_hangs()) return;
  if (!device.features.tracks_commands)
    return device.warn_incomplete("hangs are not checked: " + device.features.why_no_tracking);
  if (!device.tracker) return;
  auto watch = std::make_unique<HangWatch>(device);
  bool created = false;
  run_unless_out_of_memory([&] { created = watch->create(); });
  if (!created) {
    watch->destroy_objects();
    return device.warn_incomplete("hangs are not checked: there is no memory for the markers");
  }
  device.hangs = std::move(watch);
}

void start_reporting(Device& device, const VkDeviceCreateInfo& info) {
  post_status(StatusEvent::Report, device.settings.report());
  if (device.settings.report().empty()) return;
  const std::string name = device.physical.properties.deviceName;
  if (!device.features.why_no_reports.empty()) {
    device.warn_incomplete("findings cannot be reported on " + name + ": " + device.features.why_no_reports +
                           "; its shaders are still guarded");
    return;
  }
  std::vector<std::string_view> unchecked;
  for (size_t memory = 0; memory < kMemoryClassNames.size(); ++memory) {
    if (device.settings.may_use(static_cast<MemoryClass>(memory), Policy::Off))
      unchecked.push_back(kMemoryClassNames[memory]);
  }
  if (!unchecked.empty()) {
    device.log.once(Level::Warning, "overruns are not reported where bounds checks are off: " + join(unchecked, ", "));
  }
  create_reporter(device, info);
  post_status(StatusEvent::Reporting, name);
  post_coverage(device);
}

VkResult create_device(VkPhysicalDevice physical_handle, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* handle) {
  const auto instance = instances().find(dispatch_key(physical_handle));
  const VkLayerDeviceCreateInfo* loader = loader_info(*info, VK_LAYER_LINK_INFO);
  if (!instance || loader == nullptr || loader->u.pLayerInfo == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  unlink_lower_copies(*loader->u.pLayerInfo);
  const VkLayerDeviceLink link = *loader->u.pLayerInfo;
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(instance->next.handle, "vkCreateDevice"));
  if (create == nullptr) return VK_ERROR_INITIALIZATION_FAILED;

  const PhysicalDevice& physical = instance->physical_device(physical_handle);
  const DeviceRequest asked{physical, *info};
  DeviceRequest extended{physical, *info};
  request_features(extended, physical);

  std::shared_ptr<Device> device;
  // Two things must be reset for each attempt: the link, which the layers below advance, and `*handle`, in which the
  // loader passes data of its own.
  const auto attempt = [&, initial = *handle](const DeviceRequest& request) {
    device = std::make_shared<Device>(instance, physical, features_of(request, asked, physical));
    device->fixed = FixedPrograms::create_if_needed(device->settings);
    auto entry = devices().entry_for(device);
    loader_info(request.info(), VK_LAYER_LINK_INFO)->u.pLayerInfo = link.pNext;
    *handle = initial;
    const VkResult result = create(physical_handle, &request.info(), allocator, handle);
    if (result != VK_SUCCESS) return result;
    device->next = {*handle, link.pfnNextGetDeviceProcAddr};
    device->ignore_out_of_memory([&] { start_reporting(*device, *info); });
    device->ignore_out_of_memory([&] { start_checking(*device, *info); });
    device->ignore_out_of_memory([&] { start_watching_for_hangs(*device); });
    if (device->fixed) {
      device->fixed->next = device->next;
      device->next.interpose([](const char* name) { return find_hook(name, {barrier_hooks()}); });
    }
    device->ignore_out_of_memory([&] { device->watch = ShaderWatch::create_if_needed(physical, device->log); });
    devices().insert(dispatch_key(*handle), std::move(entry));
    if (device->settings.is_live()) device->ignore_out_of_memory([&] { Live::start(*device); });
    return result;
  };
  const VkResult first = attempt(extended);
  const VkResult result = first == VK_SUCCESS || extended.added().empty() ? first : attempt(asked);
  if (result == VK_SUCCESS) device->ignore_out_of_memory([&] { log_creation(*device, extended, first); });
  return result;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  if (Live* live = device_of(handle).live.get()) live->close();
  auto device = devices().erase(dispatch_key(handle));
  if (device->reporter) device->reporter->destroy_objects();
  if (device->hangs) device->hangs->destroy_objects();
  if (device->addresses) device->addresses->destroy_objects();
  if (device->tracker) device->tracker->push_layouts.destroy_objects();
  if (device->block) device->block->destroy(*device);
  run_unless_out_of_memory([&] {
    device->log.info("changed " + std::to_string(device->shaders_changed) + " of " +
                     std::to_string(device->shaders_seen) + " shaders on " + device->physical.properties.deviceName);
  });
  const PFN_vkDestroyDevice destroy = device->next.DestroyDevice;
  device.reset();
  destroy(handle, allocator);
}

}  // namespace

Device::Device(std::shared_ptr<Instance> owner, const PhysicalDevice& physical_device, DeviceFeatures enabled)
    : instance(std::move(owner)),
      physical(physical_device),
      features(std::move(enabled)),
      settings(physical.settings),
      log(settings.open_log()),
      digest(device_digest(physical, features)),
      wants_reports_(!settings.report().empty()) {}

Device::~Device() = default;

void Device::warn_incomplete(const std::string& text) const {
  log.once(Level::Warning, text);
  if (wants_reports_) post_once(StatusEvent::Incomplete, text);
}

void Device::post_once(StatusEvent event, const std::string& detail) const {
  const std::lock_guard lock(posted_mutex_);
  if (posted_.insert(detail).second) post_status(event, detail);
}

void Device::warn_out_of_memory() const noexcept {
  constexpr std::string_view kText = "the layer ran out of memory, so a shader may be unguarded or a finding lost";
  if (warned_out_of_memory_.exchange(true)) return;
  log.warning(kText);
  if (wants_reports_) post_status(StatusEvent::Incomplete, kText);
}

// Never destroyed: the application's threads and exit handlers may call Vulkan after our static objects have gone.
HandleMap<void*, Device>& devices() {
  static auto* const all = new HandleMap<void*, Device>;
  return *all;
}

void forget_leaked_devices(const Instance& instance) noexcept {
  while (const auto device = devices().find_if([&](const Device& one) { return one.instance.get() == &instance; })) {
    if (device->live) device->live->close();
    if (device->reporter) device->reporter->close();
    devices().erase(dispatch_key(device->next.handle));
  }
}

Hooks device_creation_hooks() {
  static const Hook kHooks[] = {SPVGUARD_HOOK(CreateDevice, create_device)};
  return kHooks;
}

Hooks device_hooks() {
  static const Hook kHooks[] = {SPVGUARD_HOOK(DestroyDevice, destroy_device)};
  return kHooks;
}

}  // namespace spvguard::layer
