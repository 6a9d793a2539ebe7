// A Windows program that runs average.comp through Vulkan, and prints the averages. Its argument names the SPIR-V.
#undef VK_NO_PROTOTYPES  // clang-tidy borrows the flags of a file that defines it.
#include <stdint.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "check.h"

struct Row {
  uint32_t count, scores[3], average;
};

enum { kRowCount = 4 };
static const struct Row kRows[kRowCount] = {{3, {10, 20, 60}, 99}, {1, {7}, 99}, {0, {0}, 99}, {2, {100, 50}, 99}};

static VkPhysicalDevice physical_device;
static VkDevice device;

static void create_device(void) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance;
  CHECK(vkCreateInstance(&instance_info, NULL, &instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical_device));

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  CHECK(vkCreateDevice(physical_device, &info, NULL, &device));
}

// Lavapipe has one memory type, which is visible to the host and coherent.
static VkBuffer create_table(struct Row** rows) {
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = sizeof kRows, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void**)rows));
  memcpy(*rows, kRows, sizeof kRows);
  return buffer;
}

static VkDescriptorSet create_set(VkBuffer buffer, VkPipelineLayout* layout) {
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  const VkDescriptorSetLayoutCreateInfo set_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding};
  VkDescriptorSetLayout set_layout;
  CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout};
  CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, layout));

  const VkDescriptorPoolSize size = {type, 1};
  const VkDescriptorPoolCreateInfo pool_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &set_layout};
  CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &allocation.descriptorPool));
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
  const VkDescriptorBufferInfo range = {buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .descriptorCount = 1,
                                      .descriptorType = type,
                                      .pBufferInfo = &range};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return set;
}

static VkPipeline create_pipeline(const char* path, VkPipelineLayout layout) {
  static uint32_t code[4096];
  FILE* file = fopen(path, "rb");
  CHECK(file ? 0 : -1);
  const VkShaderModuleCreateInfo module_info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                .codeSize = fread(code, 1, sizeof code, file),
                                                .pCode = code};
  fclose(file);
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                .pName = "main"},
                                      .layout = layout};
  CHECK(vkCreateShaderModule(device, &module_info, NULL, &info.stage.module));
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void dispatch(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set) {
  const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool_info, NULL, &allocation.commandPool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));

  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                                   VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

int main(int count, char** arguments) {
  CHECK(count > 1 ? 0 : -1);
  create_device();
  struct Row* rows;
  VkPipelineLayout layout;
  const VkDescriptorSet set = create_set(create_table(&rows), &layout);
  dispatch(create_pipeline(arguments[1], layout), layout, set);
  for (int i = 0; i < kRowCount; ++i) printf("%u\n", rows[i].average);
  return 0;
}
