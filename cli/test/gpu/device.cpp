// Creates the instance, and a device with exactly the features that a job needs.
#include "cli/test/gpu/device.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "cli/vulkan/instance.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

VKAPI_ATTR VkBool32 VKAPI_CALL note_error(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* errors) {
  // A finding of our own layer is no validation error, whatever its type.
  const std::string id = data->pMessageIdName != nullptr ? data->pMessageIdName : "";
  if (lower_case(id).find("spvguard") == std::string::npos) {
    static_cast<std::vector<std::string>*>(errors)->push_back(id + ": " + data->pMessage);
  }
  return VK_FALSE;
}

void add_resource_requirements(const Resource& resource, std::vector<std::string>& names) {
  if (resource.null) names.emplace_back("nullDescriptor");
  if (resource.is_inline) names.emplace_back("inlineUniformBlock");
  if (resource.max_count) names.emplace_back("descriptorBindingVariableDescriptorCount");
  if (resource.kind == ResourceKind::AccelerationStructure) names.emplace_back("accelerationStructure");
  if (resource.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) names.emplace_back("imageCubeArray");
  if (resource.kind == ResourceKind::StorageImage && resource.samples > 1) {
    names.emplace_back("shaderStorageImageMultisample");
  }
}

// What the job asks for, after what its route, stages and resources imply.
std::vector<std::string> requirements_of(const Job& job) {
  std::vector<std::string> names;
  if (!job.steps.empty()) {
    std::set<std::string> all;
    for (const Step& step : job.steps)
      std::ranges::copy(requirements_of(job.job_of(step)), std::inserter(all, all.end()));
    if (job.uses_addresses()) all.insert("bufferDeviceAddress");
    return {all.begin(), all.end()};
  }
  const auto add_if = [&](bool needed, const char* name) {
    if (needed) names.emplace_back(name);
  };
  const bool library = job.route == Route::PipelineLibrary;
  add_if(job.has(Stage::TessellationControl), "tessellationShader");
  add_if(job.has(Stage::Geometry), "geometryShader");
  add_if(job.has(Stage::Mesh), "meshShader");
  add_if(job.has(Stage::Task), "taskShader");
  add_if(job.kind == PipelineKind::Rays, "rayTracingPipeline");
  add_if(job.kind == PipelineKind::Rays, "accelerationStructure");
  add_if(job.route == Route::Chained, "maintenance5|graphicsPipelineLibrary");
  add_if(library, job.draws() ? "graphicsPipelineLibrary" : "VK_KHR_pipeline_library");
  add_if(job.uses_shader_objects(), "shaderObject");
  add_if(job.uses_shader_objects() && job.draws(), "dynamicRendering");
  add_if(job.uses_descriptor_buffers(), "descriptorBuffer");
  add_if(job.uses_heap_mappings(), "descriptorHeap");
  add_if(job.uses_heap_mappings(), "maintenance5");
  add_if(job.uses_addresses(), "bufferDeviceAddress");
  add_if(job.target.vulkan == VK_API_VERSION_1_1 && job.target.spirv_minor == 4, "VK_KHR_spirv_1_4");
  for (const Resource& resource : job.resources) add_resource_requirements(resource, names);
  names.insert(names.end(), job.requirements.begin(), job.requirements.end());
  return names;
}

DeviceFeatures choose_features(VkPhysicalDevice physical, const Job& job) {
  const uint32_t version = api_version_of(job);
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  if (properties.apiVersion < version) throw Unsupported("Vulkan 1." + std::to_string(VK_API_VERSION_MINOR(version)));
  size_t size = size_of(job.push_constants);
  for (const Step& step : job.steps) size = std::max(size, size_of(step.job.push_constants));
  if (size > properties.limits.maxPushConstantsSize)
    throw Unsupported(std::to_string(size) + " bytes of push constants");

  DeviceFeatures features(physical, version);
  std::vector<std::string> missing;
  for (const std::string& requirement : requirements_of(job)) {
    const auto enable = [&](const std::string& name) { return features.enable(name); };
    const bool found = std::ranges::any_of(split(requirement, "?|"),
                                           [&](const std::string& choice) {
                                             return std::ranges::count_if(split(choice, "+"), enable) != 0;
                                           }) ||
                       requirement.starts_with('?');
    if (!found && std::ranges::count(missing, requirement) == 0) missing.push_back(requirement);
  }
  if (!missing.empty()) throw Unsupported(join(missing, ", "));
  return features;
}

uint32_t choose_queue_family(VkPhysicalDevice physical, const Job& job) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const auto flag_of = [](const Job& one) {
    return VkFlags{one.draws() ? VK_QUEUE_GRAPHICS_BIT : VK_QUEUE_COMPUTE_BIT};
  };
  VkQueueFlags needed = job.steps.empty() ? flag_of(job) : 0;
  for (const Step& step : job.steps) needed |= flag_of(step.job);
  for (uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & needed) == needed) return i;
  }
  throw Unsupported((needed & VK_QUEUE_GRAPHICS_BIT) != 0 ? "a graphics queue" : "a compute queue");
}

}  // namespace

void check(VkResult result, std::string_view call) {
  if (result == VK_SUCCESS) return;
  const char* meaning = result == VK_ERROR_DEVICE_LOST           ? " (the device was lost)"
                        : result == VK_ERROR_INCOMPATIBLE_DRIVER ? " (the loader found no driver)"
                                                                 : "";
  throw std::runtime_error(std::string(call) + " failed with VkResult " + std::to_string(result) + meaning);
}

Instance::Instance(uint32_t api_version, std::vector<std::string>& errors) {
  const VkDebugUtilsMessengerCreateInfoEXT messenger{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                     .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                     .pfnUserCallback = note_error,
                                                     .pUserData = &errors};
  std::vector<const char*> extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
  if (api_version == VK_API_VERSION_1_0) extensions.push_back(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
  const VkApplicationInfo application{.pApplicationName = "spvguard test", .apiVersion = api_version};
  check(create_instance({.application = application, .extensions = extensions}, handle_), "vkCreateInstance");
  check(vkCreateDebugUtilsMessengerEXT(handle_, &messenger, nullptr, &messenger_), "vkCreateDebugUtilsMessengerEXT");
}

Instance::~Instance() {
  vkDestroyDebugUtilsMessengerEXT(handle_, messenger_, nullptr);
  vkDestroyInstance(handle_, nullptr);
}

uint32_t api_version_of(const Job& job) {
  if (job.uses_shader_objects() || job.descriptors != Descriptors::Sets)
    return std::max(job.target.vulkan, VK_API_VERSION_1_3);
  return job.uses_addresses() ? std::max(job.target.vulkan, VK_API_VERSION_1_2) : job.target.vulkan;
}

Device::Device(VkPhysicalDevice physical, const Job& job) : physical_(physical), addresses_(job.uses_addresses()) {
  DeviceFeatures features = choose_features(physical, job);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = choose_queue_family(physical, job),
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  features.fill(info);
  check(vkCreateDevice(physical, &info, nullptr, &handle_), "vkCreateDevice");
  volkLoadDevice(handle_);
  vkGetDeviceQueue(handle_, queue.queueFamilyIndex, 0, &queue_);
  family_ = queue.queueFamilyIndex;
  begin_commands();
}

Device::~Device() {
  for (const auto& cleanup : std::views::reverse(cleanups_)) cleanup();
  vkDestroyDevice(handle_, nullptr);
}

VkPipeline Device::pipeline_for(const Job& job, const std::function<VkPipeline()>& make) {
  if (job.pipeline_key.empty()) return make();
  VkPipeline& known = pipelines_[job.pipeline_key];
  return known != VK_NULL_HANDLE ? known : known = make();
}

void Device::begin_commands() {
  const VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = create("a command pool", vkCreateCommandPool, vkDestroyCommandPool,
                            {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family_}),
      .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(handle_, &info, &commands_), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands_, &begin), "vkBeginCommandBuffer");
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  const VkMemoryAllocateFlagsInfo address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    if ((requirements.memoryTypeBits >> i & 1) == 0 || (memory.memoryTypes[i].propertyFlags & flags) != flags) continue;
    return create("memory", vkAllocateMemory, vkFreeMemory,
                  {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addresses_ ? &address : nullptr, requirements.size, i});
  }
  throw Unsupported("a suitable memory type");
}

Buffer Device::make_buffer(VkDeviceSize size, VkBufferUsageFlags usage) {
  if (addresses_) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Buffer buffer{create("a buffer", vkCreateBuffer, vkDestroyBuffer,
                       {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage})};
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(handle_, buffer.handle, &requirements);
  VkDeviceMemory memory =
      allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkBindBufferMemory(handle_, buffer.handle, memory, 0), "vkBindBufferMemory");
  void* mapped = nullptr;
  check(vkMapMemory(handle_, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  buffer.bytes = static_cast<char*>(std::memset(mapped, 0, size));
  if (addresses_) {
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
    buffer.address = vkGetBufferDeviceAddress(handle_, &info);
  }
  return buffer;
}

Buffer Device::make_aligned_buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkDeviceSize alignment) {
  const Buffer buffer = make_buffer(size + alignment, usage);
  const VkDeviceAddress address = round_up(buffer.address, alignment);
  return {buffer.handle, buffer.bytes + (address - buffer.address), address};
}

void Device::barrier() const {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                       nullptr);
}

void Device::submit_and_wait() {
  check(vkEndCommandBuffer(commands_), "vkEndCommandBuffer");
  VkFence fence = create("a fence", vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
  check(vkQueueSubmit(queue_, 1, &submit, fence), "vkQueueSubmit");
  check(vkWaitForFences(handle_, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
}

}  // namespace spvguard::runner
