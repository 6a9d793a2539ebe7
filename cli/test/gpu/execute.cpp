// Takes a job through its steps: create the resources, bind them, record, submit and read back.
#include "cli/test/gpu/execute.h"

#include "cli/test/gpu/record.h"
#include "cli/vulkan/device_choice.h"

namespace spvguard::runner {

void execute(const Job& job, const std::string& wanted_device, Executed& result) {
  const Instance instance(api_version_of(job), result.validation_errors);
  Device device(choose_device(instance.handle(), wanted_device), job);
  const Objects objects = make_objects(device, job);
  device.barrier();

  const Layout layout = (job.uses_heap_mappings() ? map_objects : bind_objects)(device, job, objects);
  if (job.draws()) {
    record_draw(device, job, layout, objects);
  } else {
    (job.kind == PipelineKind::Rays ? record_trace : record_dispatch)(device, job, layout);
  }
  device.barrier();
  read_images_back(device, objects);
  device.barrier();
  device.submit_and_wait();

  for (const Object& object : objects) {
    const Resource& resource = *object.resource;
    result.contents.push_back(resource.can_be_read_back() ? Bytes(object.buffer.bytes, resource.size) : Bytes());
  }
}

std::vector<std::string> describe_devices() {
  std::vector<std::string> ignored, texts;
  const Instance instance(VK_API_VERSION_1_2, ignored);
  for (VkPhysicalDevice device : physical_devices(instance.handle())) {
    VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    vkGetPhysicalDeviceProperties(device, &all.properties);
    const uint32_t version = all.properties.apiVersion;
    if (version >= VK_API_VERSION_1_2) vkGetPhysicalDeviceProperties2(device, &all);
    const std::string info = driver.driverInfo;
    texts.emplace_back(all.properties.deviceName);
    texts.push_back("Vulkan 1." + std::to_string(VK_API_VERSION_MINOR(version)) + (info.empty() ? "" : ", " + info));
  }
  return texts;
}

}  // namespace spvguard::runner
