// The route through VK_EXT_shader_object, from SPIR-V and from binaries.
#include <algorithm>
#include <cstring>

#include "layer/fixes/fixed_programs.h"
#include "layer/hooks.h"
#include "layer/report/coverage.h"
#include "layer/results.h"
#include "layer/routes/shader.h"
#include "layer/routes/shader_watch.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

// A header that the layer puts before each shader binary that it hands out. Applications may skip comparing UUIDs, and
// rely on a stale binary being refused. The layer refuses one with another digest, and without the layer the driver
// refuses the header. Its size keeps the 16-byte alignment that binaries need.
struct BinaryTag {
  char name[8] = {'s', 'p', 'v', 'g', 'u', 'a', 'r', 'd'};
  uint64_t digest = 0;
};
static_assert(sizeof(BinaryTag) == 16);

bool strip_tag(VkShaderCreateInfoEXT& info, uint64_t digest) {
  const BinaryTag tag{.digest = digest};
  if (info.codeSize <= sizeof tag || std::memcmp(info.pCode, &tag, sizeof tag) != 0) return false;
  info.pCode = static_cast<const char*>(info.pCode) + sizeof tag;
  info.codeSize -= sizeof tag;
  return true;
}

bool is_linked(const VkShaderCreateInfoEXT& info) { return (info.flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT) != 0; }

// One call to vkCreateShadersEXT.
class ShaderBatch {
 public:
  ShaderBatch(Device& device, std::span<const VkShaderCreateInfoEXT> asked, const VkAllocationCallbacks* allocator,
              VkShaderEXT* handles)
      : device_(device), allocator_(allocator), handles_(handles, asked.size()) {
    for (const VkShaderCreateInfoEXT& info : asked) items_.push_back(prepare(info));
    if (device.tracker) device.tracker->shader_objects.make_room(asked.size());
  }

  VkResult run() {
    Group all(items_.size());
    std::ranges::generate(all, [next = size_t{0}]() mutable { return next++; });
    VkResult result = VK_SUCCESS;
    const bool ready = failure(all) == VK_SUCCESS;
    if (ready) result = create(all, &Item::ours);
    if (!ready || (may_be_rejection(result, all.size()) && has_fallback(all))) {
      if (!run_unless_out_of_memory([&] { result = create_by_groups(); })) result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }

    for (size_t i = 0; i < items_.size(); ++i) {
      if (items_[i].fixes && handles_[i] != VK_NULL_HANDLE)
        device_.fixed->shader_objects.insert(number_of(handles_[i]), std::move(items_[i].fixes));
    }
    for (size_t i = 0; device_.reporter && i < items_.size(); ++i) {
      if (device_.tracker) device_.tracker->shader_objects.insert(handles_[i], items_[i].program);
      const auto& shader = items_[i].shader;
      if (handles_[i] == VK_NULL_HANDLE || !shader || !shader->slots) continue;
      keep_slots_for(device_.reporter->shader_objects, handles_[i], {&shader->slots, 1});
    }
    return result;
  }

 private:
  struct Item {
    VkShaderCreateInfoEXT ours, original;
    std::shared_ptr<const Shader> shader;  // Null for a binary.
    VkResult failure = VK_SUCCESS;
    std::shared_ptr<Program> program;  // Null unless the device has a Tracker.
    FixedPrograms::Map::NewEntry fixes;
  };
  using Group = std::vector<size_t>;

  Item prepare(const VkShaderCreateInfoEXT& info) {
    Item item{info};
    const bool uses_heaps = (info.flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT) != 0;
    const PipelineLayout layout = uses_heaps ? PipelineLayout{} : layout_of(device_, item.ours);
    item.original = item.ours;
    if (device_.tracker) (item.program = std::make_shared<Program>(info.stage))->add_layout(layout);
    if (info.codeType == VK_SHADER_CODE_TYPE_BINARY_EXT) {
      if (!strip_tag(item.ours, device_.digest)) item.failure = VK_INCOMPATIBLE_SHADER_BINARY_EXT;
      if (item.failure == VK_SUCCESS && device_.watch) device_.watch->saw_stored_code();
      item.original = item.ours;
    } else if (info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
      ShaderContext context{shader_object_robustness(device_.features.robustness)};
      context.indexing_64_bit = (info.flags & VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT) != 0;
      context.specialization = read_specialization(info.pSpecializationInfo);
      uses_heaps ? context.add_heap_mappings(info.pNext, device_.tracker != nullptr) : context.add_layout(layout);
      item.shader = prepare_shader(device_, info.pCode, info.codeSize, context, Occasion::Stage);
      if (!uses_heaps) check_bindings(device_, *item.shader, info.stage, info.pName, layout);
      if (item.shader->changed) set_code(item.ours, *item.shader->words);
      item.shader->subgroup_size.apply(device_, item.ours, copies_);
      if (item.shader->fixes.no_optimization)
        device_.log.once(settings::Level::Warning, "fix no_optimization was skipped: shader objects have no such flag");
      if (item.shader->refused()) item.failure = kStrictFailure;
      if (device_.hangs) item.program->add_shader(item.shader->identity, info.stage, info.pName, item.shader->loops);
      post_coverage(device_, *item.shader);
      warn_of_unchecked_descriptors(device_, *item.shader);
    }
    if (device_.fixed)
      item.fixes = device_.fixed->entry_for(info.stage, item.shader ? item.shader->fixes : device_.fixed->possible);
    return item;
  }

  // Creates the linked shaders together and each other one alone, so that only what the driver rejects goes unguarded.
  // Like a driver, it stops at the first failure.
  VkResult create_by_groups() {
    Group linked;
    for (size_t i = 0; i < items_.size(); ++i) {
      if (is_linked(items_[i].ours)) linked.push_back(i);
    }
    for (size_t i = 0; i < items_.size(); ++i) {
      if (handles_[i] != VK_NULL_HANDLE) continue;
      const VkResult result = create_group(is_linked(items_[i].ours) ? linked : Group{i});
      if (result != VK_SUCCESS) return result;
    }
    return VK_SUCCESS;
  }

  VkResult create_group(const Group& group) {
    if (const VkResult known = failure(group); known != VK_SUCCESS) return known;
    const VkResult first = create(group, &Item::ours);
    if (!is_rejection(first) || !has_fallback(group)) return first;
    const VkResult second = create(group, &Item::original);
    for (const size_t i : group) {
      const auto& shader = items_[i].shader;
      if (handles_[i] != VK_NULL_HANDLE && shader && shader->changed) warn_of_rejection(device_, *shader, first);
    }
    return second;
  }

  VkResult create(const Group& group, VkShaderCreateInfoEXT Item::*which) {
    std::vector<VkShaderCreateInfoEXT> infos;
    std::vector<VkShaderEXT> made(group.size());
    for (const size_t i : group) infos.push_back(items_[i].*which);
    // An earlier attempt may have made a part of a linked group.
    for (const size_t i : group) {
      if (handles_[i] != VK_NULL_HANDLE) device_.next.DestroyShaderEXT(device_.next.handle, handles_[i], allocator_);
    }
    const VkResult result = device_.next.CreateShadersEXT(device_.next.handle, static_cast<uint32_t>(infos.size()),
                                                          infos.data(), allocator_, made.data());
    for (size_t i = 0; i < group.size(); ++i) handles_[group[i]] = made[i];
    return result;
  }

  VkResult failure(const Group& group) const {
    VkResult result = VK_SUCCESS;
    for (const size_t i : group) result = worse_result(result, items_[i].failure);
    return result;
  }

  bool has_fallback(const Group& group) const {
    const auto any = [&](auto property) {
      return std::ranges::any_of(
          group, [&](size_t i) { return items_[i].shader && std::invoke(property, *items_[i].shader); });
    };
    return any(&Shader::changed) && !any(&Shader::strict);
  }

  Device& device_;
  const VkAllocationCallbacks* allocator_;
  std::span<VkShaderEXT> handles_;
  StructCopies copies_;
  std::vector<Item> items_;
};

VkResult create_shaders(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT* infos,
                        const VkAllocationCallbacks* allocator, VkShaderEXT* shaders) {
  std::fill_n(shaders, count, VkShaderEXT{});  // Before anything can fail.
  return ShaderBatch{device_of(handle), {infos, count}, allocator, shaders}.run();
}

VkResult get_shader_binary(VkDevice handle, VkShaderEXT shader, size_t* size, void* data) {
  Device& device = device_of(handle);
  const BinaryTag tag{.digest = device.digest};
  if (data != nullptr && *size < sizeof tag) return VK_INCOMPLETE;

  size_t driver_size = data != nullptr ? *size - sizeof tag : 0;
  char* driver_data = data != nullptr ? static_cast<char*>(data) + sizeof tag : nullptr;
  const VkResult result = device.next.GetShaderBinaryDataEXT(handle, shader, &driver_size, driver_data);
  if (result != VK_SUCCESS) return result;
  *size = driver_size + sizeof tag;
  if (data == nullptr) return result;

  std::memcpy(data, &tag, sizeof tag);
  if (const auto slots = device.reporter ? device.reporter->shader_objects.find(shader) : nullptr) pin(*slots);
  return result;
}

}  // namespace

Hooks shader_object_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateShadersEXT, create_shaders),
      SPVGUARD_HOOK(GetShaderBinaryDataEXT, get_shader_binary),
  };
  return kHooks;
}

}  // namespace spvguard::layer
