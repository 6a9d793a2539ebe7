// A program with faults to find. It creates COUNT compute shaders, and exits with 1 if one gives a wrong result.
//
//   many_shaders COUNT [NUMBER:FAULT...]
//
// Shader N has the name shaderN. Each divides, and reads an array by an index. It is run only if a fault
// is given for it: `divide` by zero and expect the dividend, `overrun` the array and expect zero, or `rely` on the
// word that lies past the array.
#include <array>
#include <iostream>
#include <map>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

#include "runner/device_choice.h"

namespace {

constexpr uint32_t kDividend = 84, kInArray = 7, kPastArray = 99;

struct Data {
  uint32_t divisor = 1, index = 0, quotient = 0, element = 0;
  std::array<uint32_t, 2> array{kInArray, kInArray};
  uint32_t past_array = kPastArray;
};

constexpr const char* kPreamble = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %name = OpString )";

constexpr const char* kBody = R"(
  OpDecorate %Array ArrayStride 4
  OpDecorate %Data BufferBlock
  OpMemberDecorate %Data 0 Offset 0
  OpMemberDecorate %Data 1 Offset 4
  OpMemberDecorate %Data 2 Offset 8
  OpMemberDecorate %Data 3 Offset 12
  OpMemberDecorate %Data 4 Offset 16
  OpMemberDecorate %Data 5 Offset 24
  OpDecorate %data DescriptorSet 0
  OpDecorate %data Binding 0
  %void = OpTypeVoid
  %Main = OpTypeFunction %void
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %one = OpConstant %uint 1
  %two = OpConstant %uint 2
  %three = OpConstant %uint 3
  %four = OpConstant %uint 4
  %dividend = OpConstant %uint 84
  %Array = OpTypeArray %uint %two
  %Data = OpTypeStruct %uint %uint %uint %uint %Array %uint
  %DataPointer = OpTypePointer Uniform %Data
  %Pointer = OpTypePointer Uniform %uint
  %data = OpVariable %DataPointer Uniform
  %main = OpFunction %void None %Main
  %entry = OpLabel
  %to_divisor = OpAccessChain %Pointer %data %zero
  %divisor = OpLoad %uint %to_divisor
  %quotient = OpUDiv %uint %dividend %divisor
  %to_quotient = OpAccessChain %Pointer %data %two
  OpStore %to_quotient %quotient
  %to_index = OpAccessChain %Pointer %data %one
  %index = OpLoad %uint %to_index
  %in_array = OpAccessChain %Pointer %data %four %index
  %element = OpLoad %uint %in_array
  %to_element = OpAccessChain %Pointer %data %three
  OpStore %to_element %element
  OpReturn
  OpFunctionEnd)";

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan gave " + std::to_string(result));
}

// Runs one shader at a time on one small buffer.
class Gpu {
 public:
  Gpu() {
    check(volkInitialize());
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pApplicationName = "Many Shaders",
                                        .pEngineName = "Test Engine",
                                        .engineVersion = VK_MAKE_API_VERSION(0, 2, 5, 1),
                                        .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    check(vkCreateInstance(&info, nullptr, &instance_));
    volkLoadInstance(instance_);
    VkPhysicalDevice physical = spvguard::runner::choose_device(instance_);
    create_device(physical);
    create_buffer(physical);
    create_descriptors();
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyDescriptorSetLayout(device_, set_layout_, nullptr);
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyDevice(device_, nullptr);
    vkDestroyInstance(instance_, nullptr);
  }

  // Only a shader with a fault is dispatched, as compiling the others would take most of a test's time.
  Data run(const std::vector<uint32_t>& code, const Data* input) {
    const VkShaderModuleCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size() * 4, .pCode = code.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    check(vkCreateShaderModule(device_, &info, nullptr, &module));
    if (input) {
      *mapped_ = *input;
      dispatch(module);
    }
    vkDestroyShaderModule(device_, module, nullptr);
    return *mapped_;
  }

 private:
  void create_device(VkPhysicalDevice physical) {
    std::array<VkQueueFamilyProperties, 16> families{};
    uint32_t count = families.size(), family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    while (!(families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    check(vkCreateDevice(physical, &info, nullptr, &device_));
    vkGetDeviceQueue(device_, family, 0, &queue_);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
    check(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
  }

  void create_buffer(VkPhysicalDevice physical) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = sizeof(Data),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    check(vkCreateBuffer(device_, &info, nullptr, &buffer_));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, buffer_, &needs);
    VkPhysicalDeviceMemoryProperties offered{};
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    // Vulkan promises every buffer a type that is coherent.
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      ++type;
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    check(vkAllocateMemory(device_, &allocation, nullptr, &memory_));
    check(vkBindBufferMemory(device_, buffer_, memory_, 0));
    check(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&mapped_)));
  }

  void create_descriptors() {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding{0, kType, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                              &binding};
    check(vkCreateDescriptorSetLayout(device_, &set, nullptr, &set_layout_));
    const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_};
    check(vkCreatePipelineLayout(device_, &layout, nullptr, &layout_));
    const VkDescriptorPoolSize size{kType, 1};
    const VkDescriptorPoolCreateInfo pool{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    check(vkCreateDescriptorPool(device_, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                                 descriptor_pool_, 1, &set_layout_};
    check(vkAllocateDescriptorSets(device_, &allocation, &set_));
    const VkDescriptorBufferInfo whole{buffer_, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, kType, nullptr, &whole};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }

  void dispatch(VkShaderModule module) {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                           .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool_,
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device_, &allocation, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands));
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(queue_));
    vkDestroyPipeline(device_, pipeline, nullptr);
  }

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  Data* mapped_ = nullptr;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

bool gives_right_result(Gpu& gpu, int number, const std::string& fault) {
  static const spvtools::SpirvTools tools{SPV_ENV_VULKAN_1_0};
  std::vector<uint32_t> code;
  if (!tools.Assemble(kPreamble + ("\"shader" + std::to_string(number) + '"') + kBody, &code)) {
    throw std::runtime_error("the shader does not assemble");
  }
  const Data input{.divisor = fault == "divide" ? 0U : 1U, .index = fault == "divide" ? 0U : 2U};
  const Data output = gpu.run(code, fault.empty() ? nullptr : &input);
  const uint32_t element = fault == "overrun" ? 0 : fault == "rely" ? kPastArray : kInArray;
  return fault.empty() || (output.quotient == kDividend && output.element == element);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    std::map<int, std::string> faults;
    for (size_t at = 1; at < arguments.size(); ++at) {
      faults[std::stoi(arguments[at])] = arguments[at].substr(arguments[at].find(':') + 1);
    }
    Gpu gpu;
    int status = 0;
    for (int number = 0; number < std::stoi(arguments.at(0)); ++number) {
      if (!gives_right_result(gpu, number, faults[number])) status = 1;
    }
    return status;
  } catch (const std::exception& error) {
    std::cerr << "many_shaders: " << error.what() << '\n';
    return 2;
  }
}
