// The test driver's modules, pipelines, shader objects, identifiers and binaries. To compile is to remember the words.
#include <cstring>

#include "tests/layer/driver/internal.h"

namespace spvguard::test {
namespace {

using Stages = std::span<const VkPipelineShaderStageCreateInfo>;
using Code = std::vector<Words>;

constexpr Word kBinaryMagic = 0xB1A2B1A2;

struct Operation {
  std::function<VkResult()> work;
  VkResult result = VK_SUCCESS;
};
std::map<uint64_t, Operation> operations;

template <typename Info>
Words words_of(const Info& info) {
  const WordSpan words{static_cast<const Word*>(info.pCode), info.codeSize / sizeof(Word)};
  return {words.begin(), words.end()};
}

uint64_t hash(WordSpan words) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

template <typename Handle>
VkResult make(Owner owner, Code code, Handle& handle) {
  const std::lock_guard lock(driver_mutex);
  const VkResult result = create_object(owner, &handle);
  if (result == VK_SUCCESS) driver.code[number(handle)] = std::move(code);
  return result;
}

void identify(WordSpan words, VkShaderModuleIdentifierEXT* identifier) {
  const uint64_t value = hash(words);
  identifier->identifierSize = sizeof value;
  std::memcpy(identifier->identifier, &value, sizeof value);
}

// A real driver's cache, too, tells stages apart by their constants and their robustness.
uint64_t cache_key(uint64_t code_hash, const VkPipelineShaderStageCreateInfo& stage) {
  if (driver.caches_by_code_alone) return code_hash;
  std::string state = std::to_string(code_hash);
  const auto add = [&](const void* bytes, size_t size) { state.append(static_cast<const char*>(bytes), size); };
  if (const VkSpecializationInfo* constants = stage.pSpecializationInfo;
      constants != nullptr && constants->dataSize != 0) {
    add(constants->pMapEntries, constants->mapEntryCount * sizeof(VkSpecializationMapEntry));
    add(constants->pData, constants->dataSize);
  }
  if (const auto* robustness = find_struct<VkPipelineRobustnessCreateInfoEXT>(
          stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT)) {
    const int members[] = {robustness->storageBuffers, robustness->uniformBuffers, robustness->vertexInputs,
                           robustness->images};
    add(members, sizeof members);
  }
  return std::hash<std::string>{}(state);
}

// Empty for an identifier that is not in the cache.
Words stage_words(const VkPipelineShaderStageCreateInfo& stage) {
  if (driver.on_stage) driver.on_stage(stage);
  if (stage.module != VK_NULL_HANDLE) return driver.code_of(stage.module).front();
  if (const auto* info =
          find_struct<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    return words_of(*info);
  }
  const auto* named = find_struct<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
  uint64_t value = 0;
  if (named->identifierSize == sizeof value) std::memcpy(&value, named->pIdentifier, sizeof value);
  const auto found = driver.compiled.find(cache_key(value, stage));
  return found != driver.compiled.end() ? found->second : Words{};
}

VkResult compile(const Words& words, const VkPipelineShaderStageCreateInfo& stage = {}) {
  if (words.empty()) return VK_PIPELINE_COMPILE_REQUIRED;
  const VkResult result = driver.on_compile ? driver.on_compile(words) : VK_SUCCESS;
  if (result == VK_SUCCESS) driver.compiled[cache_key(hash(words), stage)] = words;
  return result;
}

Stages stages_of(const VkComputePipelineCreateInfo& info) { return {&info.stage, 1}; }
Stages stages_of(const VkRayTracingPipelineCreateInfoKHR& info) { return {info.pStages, info.stageCount}; }
Stages stages_of(const VkRayTracingPipelineCreateInfoNV& info) { return {info.pStages, info.stageCount}; }

Stages stages_of(const VkGraphicsPipelineCreateInfo& info) {
  const auto* part = find_struct<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  const bool ignored = part != nullptr && part->flags == VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
  return ignored ? Stages{} : Stages{info.pStages, info.stageCount};
}

template <typename Info>
VkResult create_pipeline(Owner owner, const Info& info, VkPipeline& pipeline) {
  const std::lock_guard lock(driver_mutex);
  if (driver.on_pipeline) driver.on_pipeline(info.flags);
  if (const auto* binaries =
          find_struct<VkPipelineBinaryInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR)) {
    return make(owner, driver.code_of(binaries->pPipelineBinaries[0]), pipeline);
  }
  Code code;
  for (const VkPipelineShaderStageCreateInfo& stage : stages_of(info)) {
    if (const VkResult result = compile(code.emplace_back(stage_words(stage)), stage); result != VK_SUCCESS)
      return result;
  }
  if (const auto* linked =
          find_struct<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)) {
    for (const VkPipeline library : std::span{linked->pLibraries, linked->libraryCount}) {
      std::ranges::copy(driver.code_of(library), std::back_inserter(code));
    }
  }
  return make(owner, code, pipeline);
}

constexpr auto kCreatePipelines = [](auto device, auto, uint32_t count, const auto* infos, auto allocator,
                                     VkPipeline* pipelines) {
  std::fill_n(pipelines, count, VkPipeline{});
  VkResult overall = VK_SUCCESS;
  for (uint32_t i = 0; i < count; ++i) {
    const VkResult result = create_pipeline({device, allocator}, infos[i], pipelines[i]);
    if (result == VK_SUCCESS) continue;
    overall = result;  // Vulkan lets any of the failures stand for the batch.
    if ((infos[i].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
  }
  return overall;
};

// It reads nothing until the operation is joined.
VkResult create_ray_tracing(VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
                            const VkRayTracingPipelineCreateInfoKHR* infos, const VkAllocationCallbacks* allocator,
                            VkPipeline* pipelines) {
  const auto work = [=] { return kCreatePipelines(device, cache, count, infos, allocator, pipelines); };
  if (operation == VK_NULL_HANDLE) return work();
  const std::lock_guard lock(driver_mutex);
  operations[number(operation)] = {work, VK_NOT_READY};
  return VK_OPERATION_DEFERRED_KHR;
}

VkResult create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT* infos,
                        const VkAllocationCallbacks* allocator, VkShaderEXT* shaders) {
  const std::lock_guard lock(driver_mutex);
  driver.shader_batch_sizes.push_back(count);
  std::fill_n(shaders, count, VkShaderEXT{});
  for (uint32_t i = 0; i < count; ++i) {
    Words words = words_of(infos[i]);
    if (infos[i].codeType == VK_SHADER_CODE_TYPE_BINARY_EXT) {
      if (words.front() != kBinaryMagic) return VK_INCOMPATIBLE_SHADER_BINARY_EXT;
      words.erase(words.begin());
    } else if (const VkResult result = compile(words); result != VK_SUCCESS) {
      return result;
    }
    if (const VkResult result = make({device, allocator}, {words}, shaders[i]); result != VK_SUCCESS) return result;
  }
  return VK_SUCCESS;
}

VkResult get_shader_binary(VkDevice /*device*/, VkShaderEXT shader, size_t* size, void* data) {
  const std::lock_guard lock(driver_mutex);
  Words binary = driver.code_of(shader).front();
  binary.insert(binary.begin(), kBinaryMagic);
  const size_t needed = binary.size() * sizeof(Word);
  if (data != nullptr && *size < needed) return VK_INCOMPLETE;
  *size = needed;
  if (data != nullptr) std::memcpy(data, binary.data(), needed);
  return VK_SUCCESS;
}

// Queries are for compute pipelines only.
const VkPipelineShaderStageCreateInfo& queried_stage(const VkPipelineCreateInfoKHR& info) {
  return static_cast<const VkComputePipelineCreateInfo*>(info.pNext)->stage;
}

uint64_t queried_key(const VkPipelineCreateInfoKHR& info) {
  return cache_key(hash(stage_words(queried_stage(info))), queried_stage(info));
}

VkResult get_pipeline_key(VkDevice /*device*/, const VkPipelineCreateInfoKHR* info, VkPipelineBinaryKeyKHR* key) {
  const std::lock_guard lock(driver_mutex);
  const uint64_t value = info != nullptr ? queried_key(*info) : 3;
  key->keySize = sizeof value;
  std::memcpy(key->key, &value, sizeof value);
  return VK_SUCCESS;
}

VkResult create_binaries(VkDevice device, const VkPipelineBinaryCreateInfoKHR* info,
                         const VkAllocationCallbacks* allocator, VkPipelineBinaryHandlesInfoKHR* binaries) {
  const std::lock_guard lock(driver_mutex);
  const VkPipelineCreateInfoKHR* query = info->pPipelineCreateInfo;
  if (query != nullptr && !driver.compiled.contains(queried_key(*query))) return VK_PIPELINE_BINARY_MISSING_KHR;
  const Code code = query != nullptr ? Code{stage_words(queried_stage(*query))} : driver.code_of(info->pipeline);
  binaries->pipelineBinaryCount = 1;
  if (binaries->pPipelineBinaries == nullptr) return VK_SUCCESS;
  return make({device, allocator}, code, binaries->pPipelineBinaries[0]);
}

}  // namespace

Functions code_functions() {
  return {
      FUNCTION(CreateShaderModule,
               [](auto device, auto* info, auto allocator, VkShaderModule* module) {
                 const VkResult result = driver.on_module ? driver.on_module(words_of(*info)) : VK_SUCCESS;
                 return result == VK_SUCCESS ? make({device, allocator}, {words_of(*info)}, *module) : result;
               }),
      FUNCTION(DestroyShaderModule, kDestroy),
      FUNCTION(GetShaderModuleIdentifierEXT,
               [](auto, auto module, auto* identifier) {
                 const std::lock_guard lock(driver_mutex);
                 identify(driver.code_of(module).front(), identifier);
               }),
      FUNCTION(GetShaderModuleCreateInfoIdentifierEXT,
               [](auto, auto* info, auto* identifier) { identify(words_of(*info), identifier); }),
      FUNCTION(CreateComputePipelines, kCreatePipelines),
      FUNCTION(CreateGraphicsPipelines, kCreatePipelines),
      FUNCTION(CreateRayTracingPipelinesKHR, create_ray_tracing),
      FUNCTION(CreateRayTracingPipelinesNV, kCreatePipelines),
      FUNCTION(DestroyPipeline, kDestroy),
      FUNCTION(CreateDeferredOperationKHR,
               [](auto device, auto allocator, VkDeferredOperationKHR* operation) {
                 return create_object({device, allocator}, operation);
               }),
      FUNCTION(DeferredOperationJoinKHR,
               [](auto, auto handle) {
                 const std::lock_guard lock(driver_mutex);
                 Operation& operation = operations[number(handle)];
                 if (operation.result == VK_NOT_READY) operation.result = operation.work();
                 return VK_SUCCESS;
               }),
      FUNCTION(GetDeferredOperationResultKHR,
               [](auto, auto handle) {
                 const std::lock_guard lock(driver_mutex);
                 return operations[number(handle)].result;
               }),
      FUNCTION(DestroyDeferredOperationKHR, kDestroy),
      FUNCTION(CreateShadersEXT, create_shaders),
      FUNCTION(DestroyShaderEXT, kDestroy),
      FUNCTION(GetShaderBinaryDataEXT, get_shader_binary),
      FUNCTION(GetPipelineKeyKHR, get_pipeline_key),
      FUNCTION(CreatePipelineBinariesKHR, create_binaries),
      {"vkDestroyPipelineBinaryKHR",
       reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vkDestroyPipeline>(kDestroy))},
  };
}

}  // namespace spvguard::test
