// Follows what is bound while a command buffer is recorded, and tells each draw's or dispatch's shaders about it.
#pragma once

#include <array>
#include <unordered_set>

#include "layer/state/command_markers.h"
#include "layer/state/descriptor_array.h"
#include "layer/state/recording.h"

namespace spvguard::layer {

// The application synchronizes its calls on a command buffer, so this has no lock. Each `stages` picks the bind points
// that have any of those stages. If memory runs out, the rest of the recording goes unchecked.
class CommandBuffer {
 public:
  CommandBuffer(Device& owner, VkCommandBuffer own_handle, VkCommandBufferLevel level, bool is_protected);

  void reset() noexcept;
  void begin() noexcept;
  void end() noexcept;

  void bind_program(VkShaderStageFlags stages, Program* program) noexcept;
  void bind_sets(VkShaderStageFlags stages, uint32_t first, std::span<const VkDescriptorSet> sets,
                 std::span<const uint32_t> dynamic_offsets) noexcept;
  // For a set whose descriptors the layer cannot see. It has at most `count` of them. `layout` may be null.
  void bind_opaque_set(VkShaderStageFlags stages, uint32_t number, const SetLayout* layout, uint32_t count) noexcept;
  // Calls `write` with the DescriptorArray of each bind point.
  template <typename Write>
  void push_descriptors(VkShaderStageFlags stages, VkPipelineLayout layout, uint32_t number, Write write) noexcept {
    for_each_point(stages, [&](BindPoint& point) {
      if (DescriptorArray* array = start_pushing(point, layout, number)) write(*array);
    });
  }
  // Returns the stages to give the driver.
  VkShaderStageFlags push_constants(VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                                    const void* values) noexcept;

  // Call this just before passing on a command that runs shaders. Without a `function`, they are told nothing.
  void before_action(VkShaderStageFlags stages, const char* function) noexcept {
    if (!repeat_action(stages, function)) push_command(stages, function);
  }
  // Call this after that command.
  void after_action() noexcept {
    if (std::exchange(has_own_span_, false)) markers->close(*recording);
  }
  // Does the same as both if the last push holds for this command too. Otherwise it returns false.
  bool repeat_action(VkShaderStageFlags stages, const char* function) noexcept {
    if (repeats_left_ == 0 || function != last_function_ || stages != last_stages_) return false;
    --repeats_left_;
    recording->repeat_command();
    return true;
  }

  // Runs `change` on the Recording, if there is one.
  template <typename Change>
  void record(Change change) noexcept {
    repeats_left_ = 0;
    if (recording && !has_lost_track_ && !run_unless_out_of_memory([&] { change(*recording); })) lose_track();
  }
  // After a command that leaves the push constants undefined.
  void forget_push_constants() noexcept;

  Device& device;
  Tracker& tracker;
  const VkCommandBuffer handle;
  std::shared_ptr<Recording> recording;     // Null until it has begun.
  std::unique_ptr<CommandMarkers> markers;  // Null unless hangs are checked.
  std::string name;
  std::vector<uint64_t> descriptor_buffer_bytes;  // From the address of each bound descriptor buffer to its end.

 private:
  struct SetBound {
    BoundSet bound;
    uint64_t digest = 0;  // Of its layout. Zero if that is not known.
    bool is_bound = false;
  };

  struct BindPoint {
    VkShaderStageFlags stages;
    const Program* program = nullptr;
    std::array<SetBound, kMaxBoundSets> sets{};
    DescriptorArray pushed;
    uint32_t pushed_set = kMaxBoundSets;
    bool has_new_pushes = false;
    uint32_t written_sets = 0;  // Where its BoundSets are in the block. Zero if they have changed since.
  };

  // A push constant of the application's, in a word that the layer's own pushes overwrite.
  struct SavedWord {
    VkPipelineLayout layout;
    VkShaderStageFlags stages;
    uint32_t offset, value;
  };

  template <typename Visit>
  void for_each_point(VkShaderStageFlags stages, Visit visit) {
    for (BindPoint& point : points_) {
      if ((point.stages & stages) != 0) visit(point);
    }
  }

  void push_command(VkShaderStageFlags stages, const char* function) noexcept;
  void set(BindPoint& point, uint32_t number, SetBound bound);
  DescriptorArray* start_pushing(BindPoint& point, VkPipelineLayout layout, uint32_t number) noexcept;
  uint32_t copy_to_block(const DescriptorArray& array);
  void apply_dynamic_offsets(const DescriptorArray& array, std::span<const uint32_t> offsets, BoundSet& bound);
  BoundSet as_expected(const SetBound& given, uint64_t expected) const;
  void write_sets(BindPoint& point);
  void save_words(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                  const void* values);
  void lose_track() noexcept;

  // How many more calls of that function need no push, since the last one holds for them too.
  const char* last_function_ = nullptr;
  VkShaderStageFlags last_stages_ = 0;
  uint32_t repeats_left_ = 0;
  const bool numbers_commands_, is_primary_;
  bool has_lost_track_ = false, has_own_span_ = false;
  const PushLayout* last_layout_ = nullptr;  // Of the layer's last push.
  std::array<BindPoint, 3> points_{{{kGraphicsStages}, {VK_SHADER_STAGE_COMPUTE_BIT}, {kRayTracingStages}}};
  std::vector<SavedWord> saved_;
  bool overwrote_saved_ = false;
};

// The application synchronizes its calls on a pool too.
struct CommandPool {
  bool is_protected = false;
  std::unordered_set<VkCommandBuffer> buffers;
};

// Every command buffer of the devices that have a Tracker.
// It is never destroyed, since the application's threads may record while the process exits.
[[gnu::always_inline]] inline HandleTable<CommandBuffer>& command_buffers() {
  static auto* const all = new HandleTable<CommandBuffer>;
  return *all;
}

}  // namespace spvguard::layer
