// Takes a job through its steps: create the resources, bind them, record, submit and read back.
#include "cli/test/gpu/execute.h"

#include <algorithm>

#include "cli/test/gpu/record.h"
#include "cli/vulkan/device_choice.h"

namespace spvguard::runner {

namespace {

void record(Device& device, const Job& job, const Objects& objects) {
  const Layout layout = (job.uses_heap_mappings() ? map_objects : bind_objects)(device, job, objects);
  if (job.kind == PipelineKind::Rays) {
    record_trace(device, job, layout);
  } else {
    (job.draws() ? record_draw : record_dispatch)(device, job, layout, objects);
  }
  device.barrier();
}

void finish_commands(Device& device, const Objects& objects) {
  read_images_back(device, objects);
  device.barrier();
  device.submit_and_wait();
}

// Gives what the steps save. The host can read or write a buffer only while the device is idle.
std::vector<Bytes> run_steps(Device& device, const Job& job, const Objects& objects) {
  std::vector<Bytes> saved;
  for (size_t number = 0; number < job.steps.size(); ++number) {
    const Step& step = job.steps[number];
    for (const auto& [resource, patch] : step.writes) write_patch(job, objects, objects[resource], patch);
    const Job own = job.job_of(step);
    Objects views;
    for (size_t i = 0; i < own.resources.size(); ++i)
      views.push_back(view_of(device, objects[step.sources[i]], own.resources[i]));
    for (uint32_t i = 0; i < step.repeats; ++i) record(device, own, views);

    const bool host_writes_next = number + 1 < job.steps.size() && !job.steps[number + 1].writes.empty();
    if (step.saved.empty() && !host_writes_next) continue;
    Objects wanted;
    for (const size_t resource : step.saved) wanted.push_back(objects[resource]);
    finish_commands(device, wanted);
    std::ranges::transform(wanted, std::back_inserter(saved), contents_of);
    device.begin_commands();
  }
  return saved;
}

}  // namespace

void execute(const Job& job, const std::string& wanted_device, Executed& result) {
  const Instance instance(api_version_of(job), result.validation_errors);
  Device device(choose_device(instance.handle(), wanted_device), job);
  const Objects objects = make_objects(device, job);
  device.barrier();
  if (job.steps.empty()) record(device, job, objects);
  std::vector<Bytes> saved = run_steps(device, job, objects);
  finish_commands(device, objects);
  std::ranges::transform(objects, std::back_inserter(result.contents), contents_of);
  std::ranges::move(saved, std::back_inserter(result.contents));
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
