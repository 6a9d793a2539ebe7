// Sets up the device, the buffers and the images for a trial, and reads its results back.
#include "tests/property/dispatch.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "cli/test/child.h"
#include "cli/test/gpu/record.h"
#include "cli/vulkan/device_choice.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::property {
namespace {

runner::Values values_of(const Words& words) {
  runner::Values values;
  for (const Word word : words) values.push_back({runner::Type::U32, {word}});
  return values;
}

const std::vector<std::string> kForRobustness{"robustBufferAccess", "robustBufferAccess2", "robustImageAccess2"};
const std::vector<std::string> kForImageArrays{"shaderStorageImageArrayDynamicIndexing",
                                               "shaderSampledImageArrayDynamicIndexing"};
const std::vector<std::string> kForNonUniform{"runtimeDescriptorArray", "shaderStorageBufferArrayNonUniformIndexing",
                                              "shaderStorageImageArrayNonUniformIndexing",
                                              "shaderSampledImageArrayNonUniformIndexing"};

// It takes non-semantic instructions.
constexpr uint32_t kVulkan = VK_API_VERSION_1_3;

std::vector<std::string> requirements_of(const Traits& traits) {
  std::vector<std::string> names{"scalarBlockLayout", "shaderInt8", "shaderInt16", "shaderInt64"};
  const auto add_if = [&](bool needed, const std::vector<std::string>& more) {
    if (needed) names.insert(names.end(), more.begin(), more.end());
  };
  add_if(traits.has(Trait::Robust), kForRobustness);
  add_if(traits.has(Trait::DeviceGuards), {"robustBufferAccess", "robustBufferAccess2"});
  add_if(traits.has(Trait::HarmlessOverreads), {"robustBufferAccess"});
  add_if(traits.has(Trait::BufferArray), {"shaderStorageBufferArrayDynamicIndexing"});
  add_if(traits.has(Trait::ImageArray), kForImageArrays);
  add_if(traits.has(Trait::NonUniform), kForNonUniform);
  return names;
}

runner::ResourceKind kind_of(Space space) {
  switch (space) {
    case Space::Storage: return runner::ResourceKind::StorageBuffer;
    case Space::Uniform: return runner::ResourceKind::UniformBuffer;
    case Space::TexelBuffer: return runner::ResourceKind::StorageTexelBuffer;
    case Space::SampledImage: return runner::ResourceKind::CombinedImageSampler;
    default: return runner::ResourceKind::StorageImage;
  }
}

// It has no contents yet.
runner::Resource resource_for(const Variable& variable, const Words& words) {
  runner::Resource resource{kind_of(variable.space), variable.name};
  resource.binding = static_cast<uint32_t>(variable.number);
  resource.size = WordSpan(words).size_bytes();
  resource.range = static_cast<uint32_t>(resource.size - kCanaryWords * sizeof(Word));
  resource.format = {"r32ui", VK_FORMAT_R32_UINT, runner::Type::U32};
  if (!resource.is_image()) return resource;

  const Type& slice = *variable.type->runtime_array()->parts[0];
  const Word slices = runtime_length(variable, words.size());
  if (variable.space == Space::LayeredImage) {
    resource.view_type = VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    resource.extent = {slice.parts[0]->length, slice.length, 1};
    resource.layers = resource.view_layers = slices;
  } else {
    resource.extent = {slice.length, slices, 1};
  }
  return resource;
}

runner::Job job_for(const Program& program, const Input& input) {
  runner::Job job;
  job.requirements = requirements_of(program.traits);
  job.target.vulkan = kVulkan;
  for (Word id = 0; id < kSpecIds; ++id) {
    const SpecConstant& constant = program.spec_constants[id];
    if (constant.is_given()) job.specialization[id] = runner::to_bytes(values_of({constant.value}));
  }
  job.push_constants = values_of(input.arguments);
  for (const auto& [key, words] : input.buffers) {
    job.resources.push_back(resource_for(program.variables[key.first], words));
  }
  return job;
}

// The runner gives buffers addresses only if the job uses one, and the slots need theirs.
runner::Job with_addresses(runner::Job job) {
  job.push_constants = {{runner::Type::U64, {0}, job.resources[0].name}};
  return job;
}

// The objects are in the order of the input's buffers. An image is filled from its buffer once the commands run.
void fill(const runner::Objects& objects, const Input& input) {
  auto object = objects.begin();
  for (const auto& [key, words] : input.buffers) {
    std::memcpy(object++->buffer.bytes, words.data(), WordSpan(words).size_bytes());
  }
}

Buffers contents_of(const runner::Objects& objects, const Input& input) {
  Buffers buffers;
  auto object = objects.begin();
  for (const auto& [key, words] : input.buffers) {
    buffers[key] = test::as_words({object++->buffer.bytes, WordSpan(words).size_bytes()});
  }
  return buffers;
}

void ask_device(std::vector<std::string>& answers) {
  std::vector<std::string> validation_errors;
  const runner::Instance instance(kVulkan, validation_errors);
  VkPhysicalDevice device = runner::choose_device(instance.handle());
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(device, &properties);
  runner::DeviceFeatures features(device, std::min(kVulkan, properties.apiVersion));
  const auto has = [&](const std::vector<std::string>& names) -> Word {
    return std::ranges::all_of(names, [&](const std::string& each) { return features.enable(each); });
  };
  for (const Word answer :
       {has(kForImageArrays), has(kForNonUniform), has(kForRobustness),
        Word{properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU}, properties.limits.maxUniformBufferRange}) {
    answers.push_back(std::to_string(answer));
  }
}

}  // namespace

Abilities device_abilities() {
  const test::ScratchFolder folder;
  const runner::ChildResult child = runner::run_in_child(ask_device, current_environment(), 60, folder / "log");
  if (child.ending != runner::Ending::Finished) throw std::runtime_error("no device to run on: " + child.reason);
  const auto answer = [&](size_t place) { return static_cast<Word>(std::stoul(child.fields.at(place))); };
  return {.image_arrays = answer(0) != 0,
          .non_uniform = answer(1) != 0,
          .robustness = answer(2) != 0,
          .is_software = answer(3) != 0,
          .max_uniform_range = answer(4)};
}

Dispatched dispatch(const Program& program, const std::vector<const Input*>& inputs, const ModuleMaker& make_module) {
  std::vector<runner::Job> jobs;
  jobs.reserve(inputs.size());
  for (const Input* input : inputs) jobs.push_back(job_for(program, *input));
  std::vector<std::string> validation_errors;
  const runner::Instance instance(runner::api_version_of(jobs[0]), validation_errors);
  runner::Device device(runner::choose_device(instance.handle()), with_addresses(jobs[0]));

  Dispatched result;
  runner::Buffer slots;
  const Rewritten module = make_module([&](uint32_t count) {
    result.slots.resize(count);
    slots = device.make_buffer(count * sizeof(FindingSlot), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    return slots.address;
  });
  jobs[0].shaders.emplace_back().code = module.words;
  for (const auto [set, binding] : module.count_constants) {
    jobs[0].specialization[descriptor_count_constant(set, binding).value()] =
        runner::to_bytes(values_of({program.variables.at(binding).descriptors()}));
  }

  std::vector<runner::Objects> objects;
  for (size_t i = 0; i < jobs.size(); ++i)
    fill(objects.emplace_back(runner::make_objects(device, jobs[i])), *inputs[i]);
  device.barrier();
  for (size_t i = 0; i < jobs.size(); ++i) {
    const runner::Layout layout = runner::bind_objects(device, jobs[i], objects[i]);
    // The layouts are all alike, so the first job's pipeline serves the others.
    i == 0 ? runner::record_dispatch(device, jobs[i], layout) : vkCmdDispatch(device.commands(), 1, 1, 1);
  }
  device.barrier();
  for (const runner::Objects& each : objects) runner::read_images_back(device, each);
  device.barrier();
  device.submit_and_wait();
  if (!validation_errors.empty()) throw std::runtime_error(validation_errors.front());

  for (size_t i = 0; i < jobs.size(); ++i) result.buffers.push_back(contents_of(objects[i], *inputs[i]));
  if (slots.bytes) std::memcpy(result.slots.data(), slots.bytes, result.slots.size() * sizeof(FindingSlot));
  return result;
}

}  // namespace spvguard::property
