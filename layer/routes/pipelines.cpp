// Hooks the creation of pipelines of every kind, immediate or deferred. If the driver rejects the rewritten code, the
// pipeline is created from the original.
#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "layer/hooks.h"
#include "layer/results.h"
#include "layer/routes/pipeline_info.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

// One call that creates pipelines. It keeps the edited create infos alive for as long as the driver may read them.
template <typename Info>
class Batch {
 public:
  using Create = std::function<VkResult(uint32_t count, const Info* infos, VkPipeline* pipelines)>;

  Batch(Device& device, std::span<const Info> asked, VkPipeline* pipelines, Create create)
      : device_(device), asked_(asked), pipelines_(pipelines, asked.size()), create_(std::move(create)) {
    infos_.assign(asked.begin(), asked.end());
    for (Info& info : infos_) edits_.emplace_back(device, Code::Rewritten).apply(info);
    if (device.tracker) device.tracker->pipelines.make_room(asked.size());
  }

  const Info* infos() const { return infos_.data(); }
  bool ready() const {
    return std::ranges::all_of(edits_, [](const PipelineEdit& edit) { return edit.failure() == VK_SUCCESS; });
  }

  VkResult run() {
    if (!ready()) return record(create_missing(std::nullopt));
    return finish(create_(static_cast<uint32_t>(infos_.size()), infos_.data(), pipelines_.data()));
  }

  // Takes the driver's result for the whole batch, retries what it rejected, and returns the result for the
  // application.
  VkResult finish(VkResult result) {
    if (should_retry_with_original(result))
      result = create_missing(infos_.size() == 1 ? std::optional{result} : std::nullopt);
    return record(result);
  }

  // Keeps the slots for the device's lifetime. It is for a deferred operation whose pipelines the layer never gets to
  // see.
  void pin_slots() const {
    for (const PipelineEdit& edit : edits_) pin(edit.slots());
  }

 private:
  bool should_retry_with_original(VkResult result) const {
    if (!may_be_rejection(result, infos_.size())) return false;
    for (size_t i = 0; i < infos_.size(); ++i) {
      const bool explained =
          result == VK_PIPELINE_COMPILE_REQUIRED &&
          (pipeline_flags(asked_[i]) & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0;
      if (pipelines_[i] == VK_NULL_HANDLE && !explained && edits_[i].has_fallback()) return true;
    }
    return false;
  }

  // Creates the pipelines that are still null one at a time, so that only those that the driver rejects go unguarded.
  VkResult create_missing(std::optional<VkResult> known_result) {
    VkResult overall = VK_SUCCESS;
    for (size_t i = 0; i < infos_.size(); ++i) {
      if (pipelines_[i] != VK_NULL_HANDLE) continue;
      VkResult result = known_result ? *known_result : create_one(i, infos_[i], edits_[i]);
      if (is_rejection(result) && edits_[i].has_fallback()) result = create_original(i, result);
      overall = worse_result(overall, result);
      if (result != VK_SUCCESS && (pipeline_flags(asked_[i]) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0)
        break;
    }
    return overall;
  }

  VkResult create_original(size_t index, VkResult rejection) {
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    run_unless_out_of_memory([&] {
      PipelineEdit edit{device_, Code::Original};
      Info info = asked_[index];
      edit.apply(info);
      result = create_one(index, info, edit);
      if (result == VK_SUCCESS) edits_[index].warn_of_fallback(rejection);
    });
    return result;
  }

  VkResult create_one(size_t index, Info info, const PipelineEdit& edit) {
    if (edit.failure() != VK_SUCCESS) return edit.failure();
    // A derivative that is created alone must name its parent by handle, not by its index in the batch.
    const bool derivative = (pipeline_flags(info) & VK_PIPELINE_CREATE_DERIVATIVE_BIT) != 0;
    if (derivative && info.basePipelineIndex >= 0 && static_cast<size_t>(info.basePipelineIndex) < index) {
      info.basePipelineHandle = pipelines_[static_cast<size_t>(info.basePipelineIndex)];
      info.basePipelineIndex = -1;
      if (info.basePipelineHandle == VK_NULL_HANDLE) info.flags &= ~VkFlags{VK_PIPELINE_CREATE_DERIVATIVE_BIT};
    }
    return create_(1, &info, &pipelines_[index]);
  }

  VkResult record(VkResult result) {
    for (size_t i = 0; device_.fixed && i < edits_.size(); ++i) {
      if (auto entry = edits_[i].take_fixes(); entry && pipelines_[i] != VK_NULL_HANDLE)
        device_.fixed->pipelines.insert(number_of(pipelines_[i]), std::move(entry));
    }
    for (size_t i = 0; device_.reporter && i < edits_.size(); ++i) {
      if (pipelines_[i] == VK_NULL_HANDLE) continue;
      keep_slots_for(device_.reporter->pipelines, pipelines_[i], edits_[i].slots());
      if (device_.tracker) device_.tracker->pipelines.insert(pipelines_[i], edits_[i].program());
    }
    return result;
  }

  Device& device_;
  std::span<const Info> asked_;
  std::span<VkPipeline> pipelines_;
  Create create_;
  std::vector<Info> infos_;
  std::deque<PipelineEdit> edits_;
};

template <auto Next, typename Info>
VkResult create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count, const Info* infos,
                          const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  std::fill_n(pipelines, count, VkPipeline{});  // Before anything can fail.
  Device& device = device_of(handle);
  const auto create = [&](uint32_t some, const Info* ours, VkPipeline* made) {
    return (device.next.*Next)(handle, cache, some, ours, allocator, made);
  };
  return Batch<Info>{device, {infos, count}, pipelines, create}.run();
}

using RayTracingBatch = Batch<VkRayTracingPipelineCreateInfoKHR>;

}  // namespace

// A deferred call to vkCreateRayTracingPipelinesKHR. The application's arguments are valid only until it learns that
// the operation has ended, from vkDeferredOperationJoinKHR or vkGetDeferredOperationResultKHR. So those calls are where
// the layer looks at the pipelines and retries the rejected ones.
struct DeferredPipelines {
  std::mutex mutex;
  std::unique_ptr<RayTracingBatch> batch;  // Null once it has ended.
  VkResult from_driver = VK_SUCCESS, for_application = VK_SUCCESS;

  VkResult finish(VkResult result) {
    const std::lock_guard lock(mutex);
    if (batch) {
      from_driver = result;
      for_application = batch->finish(result);
      batch.reset();
    }
    // The operation may since have been used for something other than pipelines.
    return result == from_driver ? for_application : result;
  }
};

namespace {

void forget_deferred(Device& device, VkDeferredOperationKHR operation) {
  const auto earlier = device.deferred.erase(operation);
  if (earlier && earlier->batch) earlier->batch->pin_slots();
}

VkResult create_ray_tracing_pipelines(VkDevice handle, VkDeferredOperationKHR operation, VkPipelineCache cache,
                                      uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos,
                                      const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  std::fill_n(pipelines, count, VkPipeline{});
  Device& device = device_of(handle);
  const auto create = device.next.CreateRayTracingPipelinesKHR;
  const auto create_now = [=](uint32_t some, const VkRayTracingPipelineCreateInfoKHR* ours, VkPipeline* made) {
    return create(handle, VK_NULL_HANDLE, cache, some, ours, allocator, made);
  };
  auto batch = std::make_unique<RayTracingBatch>(device, std::span{infos, count}, pipelines, create_now);
  if (operation == VK_NULL_HANDLE) return batch->run();

  forget_deferred(device, operation);
  if (!batch->ready()) {
    const VkResult result = batch->run();
    return result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : result;
  }
  const auto deferred = std::make_shared<DeferredPipelines>();
  deferred->batch = std::move(batch);
  device.deferred.insert(operation, device.deferred.entry_for(deferred));
  const VkResult result = create(handle, operation, cache, count, deferred->batch->infos(), allocator, pipelines);
  if (result == VK_OPERATION_DEFERRED_KHR) return result;
  const VkResult finished = deferred->finish(result);
  return finished == VK_SUCCESS && result != VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : finished;
}

VkResult get_deferred_result(VkDevice handle, VkDeferredOperationKHR operation) {
  Device& device = device_of(handle);
  const VkResult result = device.next.GetDeferredOperationResultKHR(handle, operation);
  const auto deferred = result == VK_NOT_READY ? nullptr : device.deferred.find(operation);
  return deferred ? deferred->finish(result) : result;
}

VkResult join_deferred(VkDevice handle, VkDeferredOperationKHR operation) {
  const VkResult result = device_of(handle).next.DeferredOperationJoinKHR(handle, operation);
  if (result == VK_SUCCESS) get_deferred_result(handle, operation);
  return result;
}

void destroy_deferred(VkDevice handle, VkDeferredOperationKHR operation, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  forget_deferred(device, operation);
  device.next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

}  // namespace

Hooks pipeline_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateComputePipelines,
                    create_pipelines<&DeviceDispatch::CreateComputePipelines, VkComputePipelineCreateInfo>),
      SPVGUARD_HOOK(CreateGraphicsPipelines,
                    create_pipelines<&DeviceDispatch::CreateGraphicsPipelines, VkGraphicsPipelineCreateInfo>),
      SPVGUARD_HOOK(CreateRayTracingPipelinesNV,
                    create_pipelines<&DeviceDispatch::CreateRayTracingPipelinesNV, VkRayTracingPipelineCreateInfoNV>),
      SPVGUARD_HOOK(CreateRayTracingPipelinesKHR, create_ray_tracing_pipelines),
      SPVGUARD_HOOK(GetDeferredOperationResultKHR, get_deferred_result),
      SPVGUARD_HOOK(DeferredOperationJoinKHR, join_deferred),
      SPVGUARD_HOOK(DestroyDeferredOperationKHR, destroy_deferred),
  };
  return kHooks;
}

}  // namespace spvguard::layer
