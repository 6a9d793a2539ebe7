#include "tests/property/dispatch.h"

#include <cstring>
#include <stdexcept>

#include "cli/test/gpu/work.h"
#include "cli/vulkan/device_choice.h"
#include "tests/support/spirv.h"

namespace spvguard::property {
namespace {

runner::Values values_of(const Words& words) {
  runner::Values values;
  for (const Word word : words) values.push_back({runner::Type::U32, {word}});
  return values;
}

runner::Job job_for(const Program& program, const Input& input) {
  runner::Job job;
  job.requirements = {"scalarBlockLayout", "shaderInt8", "shaderInt16"};
  job.target.vulkan = VK_API_VERSION_1_3;  // It takes non-semantic instructions.
  job.specialization[0] = runner::to_bytes(values_of({program.specialized_length}));
  job.push_constants = values_of(input.arguments);
  for (const auto& [binding, words] : input.buffers) {
    const Variable& variable = program.variables[binding];
    const bool is_uniform = variable.space == Space::Uniform;
    runner::Resource& buffer = job.resources.emplace_back();
    buffer.kind = is_uniform ? runner::ResourceKind::UniformBuffer : runner::ResourceKind::StorageBuffer;
    buffer.name = variable.name;
    buffer.binding = static_cast<uint32_t>(binding);
    buffer.data = values_of(words);
    buffer.size = WordSpan(words).size_bytes();
    buffer.range = static_cast<uint32_t>(buffer.size - kCanaryWords * sizeof(Word));
  }
  return job;
}

// The runner gives buffers addresses only if the job uses one, and the slots need theirs.
runner::Job with_addresses(runner::Job job) {
  job.push_constants = {{runner::Type::U64, {0}, job.resources[0].name}};
  return job;
}

Buffers contents_of(const runner::Objects& objects) {
  Buffers buffers;
  for (const runner::Object& object : objects) {
    buffers[object.resource->binding] = test::as_words({object.buffer.bytes, object.resource->size});
  }
  return buffers;
}

}  // namespace

Dispatched dispatch(const Program& program, const std::vector<const Input*>& inputs,
                    const std::function<Words(const SlotAllocator&)>& make_module) {
  std::vector<runner::Job> jobs;
  jobs.reserve(inputs.size());
  for (const Input* input : inputs) jobs.push_back(job_for(program, *input));
  std::vector<std::string> validation_errors;
  const runner::Instance instance(runner::api_version_of(jobs[0]), validation_errors);
  runner::Device device(runner::choose_device(instance.handle()), with_addresses(jobs[0]));

  Dispatched result;
  runner::Buffer slots;
  jobs[0].shaders.emplace_back().code = make_module([&](uint32_t count) {
    result.slots.resize(count);
    slots = device.make_buffer(count * sizeof(FindingSlot), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    return slots.address;
  });

  std::vector<runner::Objects> objects;
  for (const runner::Job& job : jobs) {
    objects.push_back(runner::make_objects(device, job));
    const runner::Layout layout = runner::bind_objects(device, job, objects.back());
    // The layouts are all alike, so the first job's pipeline serves the others.
    job.shaders.empty() ? vkCmdDispatch(device.commands(), 1, 1, 1) : runner::record_dispatch(device, job, layout);
  }
  device.barrier();
  device.submit_and_wait();
  if (!validation_errors.empty()) throw std::runtime_error(validation_errors.front());

  for (const runner::Objects& each : objects) result.buffers.push_back(contents_of(each));
  if (slots.bytes) std::memcpy(result.slots.data(), slots.bytes, result.slots.size() * sizeof(FindingSlot));
  return result;
}

}  // namespace spvguard::property
