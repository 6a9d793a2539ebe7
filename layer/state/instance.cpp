// Hooks vkCreateInstance, where the settings are read, and vkDestroyInstance.
#include "layer/state/instance.h"

#include <algorithm>
#include <string>
#include <vector>

#include "layer/findings/status.h"
#include "layer/hooks.h"
#include "layer/loader_chain.h"
#include "layer/state/application_settings.h"
#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

constexpr const char* kProperties2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;

uint32_t api_version(const VkInstanceCreateInfo& info) {
  return std::max(info.pApplicationInfo != nullptr ? info.pApplicationInfo->apiVersion : 0, VK_API_VERSION_1_0);
}

bool enables(const VkInstanceCreateInfo& info, std::string_view extension) {
  const std::span names{info.ppEnabledExtensionNames, info.enabledExtensionCount};
  return std::ranges::find(names, extension) != names.end();
}

settings::Application application_of(const VkInstanceCreateInfo& info) {
  const VkApplicationInfo* given = info.pApplicationInfo;
  if (given == nullptr) return {};
  const auto text = [](const char* name) { return name != nullptr ? name : ""; };
  return {text(given->pApplicationName), text(given->pEngineName), given->applicationVersion, given->engineVersion};
}

// A copy of the application's create info with up to two additions:
// - VK_KHR_get_physical_device_properties2, without which Vulkan 1.0 cannot query newer features.
// - With `report` or the checks of descriptors, Vulkan 1.2, because some drivers offer buffer device addresses only
// there.
class InstanceRequest {
 public:
  InstanceRequest(const VkInstanceCreateInfo& asked, bool needs_addresses) : info_(asked) {
    if (api_version(asked) < VK_API_VERSION_1_1 && !enables(asked, kProperties2)) {
      extensions_.assign(asked.ppEnabledExtensionNames, asked.ppEnabledExtensionNames + asked.enabledExtensionCount);
      extensions_.push_back(kProperties2);
      info_.ppEnabledExtensionNames = extensions_.data();
      ++info_.enabledExtensionCount;
    }
    if (needs_addresses && api_version(asked) < VK_API_VERSION_1_2) {
      if (asked.pApplicationInfo != nullptr) application_ = *asked.pApplicationInfo;
      application_.apiVersion = VK_API_VERSION_1_2;
      info_.pApplicationInfo = &application_;
    }
  }

  const VkInstanceCreateInfo& info() const { return info_; }
  bool adds_anything() const { return !extensions_.empty() || info_.pApplicationInfo == &application_; }

 private:
  VkInstanceCreateInfo info_;
  VkApplicationInfo application_{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  std::vector<const char*> extensions_;
};

std::shared_ptr<Instance> configure(const VkInstanceCreateInfo& info) {
  auto instance = std::make_shared<Instance>();
  instance->sources = settings::current_sources();
  instance->sources.application = application_settings(info.pNext);
  instance->configuration = settings::gather(instance->sources);
  instance->context = settings::current_context();
  instance->context.application = application_of(info);
  return instance;
}

VkResult create_instance(const VkInstanceCreateInfo* asked, const VkAllocationCallbacks* allocator,
                         VkInstance* handle) {
  auto* loader = find_loader_info<VkLayerInstanceCreateInfo>(
      asked->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  if (loader == nullptr || loader->u.pLayerInfo == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  unlink_lower_copies(*loader->u.pLayerInfo);
  const VkLayerInstanceLink link = *loader->u.pLayerInfo;
  const auto create =
      reinterpret_cast<PFN_vkCreateInstance>(link.pfnNextGetInstanceProcAddr(nullptr, "vkCreateInstance"));
  if (create == nullptr) return VK_ERROR_INITIALIZATION_FAILED;

  const auto instance = configure(*asked);
  auto entry = instances().entry_for(instance);
  const settings::Settings resolved{instance->configuration, instance->context};
  const settings::Logger log = resolved.open_log();
  for (const std::string& problem : instance->configuration.problems) log.once(settings::Level::Warning, problem);
  for (const std::string& doubt : instance->configuration.doubts) log.once(settings::Level::Warning, doubt);

  // Two things must be reset for each attempt: the link, which the layers below advance, and `*handle`, in which the
  // loader passes data of its own.
  const auto attempt = [&, initial = *handle](const VkInstanceCreateInfo& info) {
    loader->u.pLayerInfo = link.pNext;
    *handle = initial;
    instance->api_version = api_version(info);
    instance->has_properties2_extension = enables(info, kProperties2);
    return create(&info, allocator, handle);
  };
  const InstanceRequest request{*asked, !resolved.report().empty() || resolved.may_check_descriptors()};
  VkResult result = attempt(request.info());
  if (result != VK_SUCCESS && request.adds_anything()) {
    result = attempt(*asked);
    if (result == VK_SUCCESS)
      log.warning(
          "the instance could not be created with the extension or Vulkan version that the layer added, so it was "
          "created as the application asked");
  }
  if (result != VK_SUCCESS) return result;

  instance->next = {*handle, link.pfnNextGetInstanceProcAddr};
  instances().insert(dispatch_key(*handle), std::move(entry));
  run_unless_out_of_memory(
      [&] { log.once(settings::Level::Info, "version " SPVGUARD_VERSION " is active, with " + resolved.describe()); });
  post_status(StatusEvent::Loaded);
  return VK_SUCCESS;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  const auto instance = instances().erase(dispatch_key(handle));
  forget_leaked_devices(*instance);
  instance->next.DestroyInstance(handle, allocator);
}

}  // namespace

const PhysicalDevice& Instance::physical_device(VkPhysicalDevice handle) {
  const std::lock_guard lock(mutex);
  auto& known = physical_devices[handle];
  if (!known) known = std::make_unique<PhysicalDevice>(*this, handle);
  return *known;
}

// Never destroyed: the application's threads and exit handlers may call Vulkan after our static objects have gone.
HandleMap<void*, Instance>& instances() {
  static auto* const all = new HandleMap<void*, Instance>;
  return *all;
}

Hooks instance_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateInstance, create_instance),
      SPVGUARD_HOOK(DestroyInstance, destroy_instance),
  };
  return kHooks;
}

}  // namespace spvguard::layer
