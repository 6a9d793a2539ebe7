// What a command buffer's current contents keep for as long as they can run: the words that its shaders read, and what
// is needed to say which command a finding came from.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "layer/findings/finding.h"
#include "layer/state/labels.h"
#include "layer/state/program.h"
#include "layer/state/stages.h"
#include "layer/state/state_block.h"

namespace spvguard::layer {

struct Tracker;

// Some of a recording's commands, and of the secondaries that it executes. Each pair is the first and the end.
struct CommandSpan {
  uint32_t first_command = 0, end_command = 0, first_secondary = 0, end_secondary = 0;
  VkShaderStageFlags stages = 0;  // Of their bind point.
};

// Only its command buffer's thread may use it until `end` has been called. Then any thread may.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  explicit Recording(Tracker& tracker) : tracker_(tracker) {}
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // An even number of words in the state block, or zero if there is no room.
  uint32_t allocate(uint32_t words) {
    if (words > end_ - next_ && !add_chunk(words)) return 0;
    return std::exchange(next_, next_ + words);
  }

  // Up to this many commands each get a number of their own. Later ones may share the first number of a run.
  static constexpr uint32_t kNumberedCommands = 2048;

  // Returns the command's number. `function` is a string that lasts for ever.
  uint32_t add_command(const char* function) {
    if (functions_.empty() || functions_.back().value != function) functions_.push_back({commands_, function});
    if (commands_ >= kNumberedCommands) run_starts_.push_back(commands_);
    return commands_++;
  }
  // For one more of the same function, with nothing bound or labelled since.
  void repeat_command() { ++commands_; }
  void bind(Program& program) { programs_.push_back({commands_, program.shared_from_this()}); }
  // An empty span, after all that has been recorded.
  CommandSpan here() const {
    const auto secondaries = static_cast<uint32_t>(secondaries_.size());
    return {commands_, commands_, secondaries, secondaries};
  }

  Labels labels() const { return labels_.empty() ? Labels{} : labels_.back().value; }
  void set_labels(Labels labels);
  void execute(std::shared_ptr<Recording> secondary) { secondaries_.emplace_back(std::move(secondary), labels()); }

  void end() { has_ended_.store(true, std::memory_order_release); }

  // The caller of these holds Tracker::names_mutex.

  // Notes the labels that are open around it, and around its secondaries. Where submissions differ, it keeps what they
  // share.
  void submit(const LabelNames& on_queue, const LabelNames& from_earlier_buffers);
  void describe(uint32_t command, VkShaderStageFlags stages, FindingContext& context) const;
  // The same of the first to the last command of a span. It adds the programs that they run.
  void describe(const CommandSpan& span, FindingContext& context, std::vector<const Program*>& programs) const;
  // Whether that command of `owner`, which is this recording or another, is in the span.
  bool is_in(const CommandSpan& span, const Recording& owner, uint32_t command) const;
  std::string name;

 private:
  // A value that holds from a command on.
  template <typename Value>
  struct From {
    uint32_t command;
    Value value;
  };

  struct Surroundings {
    LabelNames on_queue, from_earlier_buffers;
  };

  bool add_chunk(uint32_t words);

  Tracker& tracker_;
  uint32_t next_ = 0, end_ = 0, commands_ = 0;
  std::vector<std::pair<uint32_t, uint32_t>> chunks_;  // Each one's first word and size.
  std::vector<uint32_t> run_starts_;
  std::vector<From<const char*>> functions_;
  std::vector<From<std::shared_ptr<Program>>> programs_;
  std::vector<From<Labels>> labels_;
  std::vector<std::pair<std::shared_ptr<Recording>, Labels>> secondaries_;
  std::optional<Surroundings> surroundings_;
  std::atomic<bool> has_ended_ = false;
};

// Finds the recording that a word of the state block belongs to.
class RecordingsByWord {
 public:
  void add(uint32_t first, std::weak_ptr<Recording> recording);
  void remove(uint32_t first) noexcept;
  std::shared_ptr<Recording> find(uint32_t word) const;

 private:
  mutable std::mutex mutex_;
  std::map<uint32_t, std::weak_ptr<Recording>> by_first_;
};

}  // namespace spvguard::layer
