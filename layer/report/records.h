// Reads the FindingRecords that shaders write at a site's first hit, and keeps each with its context until it is asked
// for.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "layer/findings/finding.h"
#include "layer/state/mapped_buffer.h"

namespace spvguard::layer {

// Any thread may call these methods.
class FindingRecords {
 public:
  struct FirstHit {
    FindingRecord record;
    FindingContext context;  // Without what depends on the site.
  };

  explicit FindingRecords(const Device& device) : device_(device) {}

  // Creates the ring if there is none, and gives the state block its address.
  bool prepare();
  void destroy_objects();

  // Takes every record that is whole. It takes no lock if there is no new one.
  void read() noexcept;
  // Whether a record that a shader has begun is still unread. `give_up` stops waiting for those.
  bool is_waiting() const;
  void give_up() noexcept;

  // `shader` is as in FindingRecord.
  std::optional<FirstHit> take(uint32_t shader, uint32_t site);
  void forget(uint32_t shader) noexcept;

 private:
  uint32_t begun() const;
  bool read_one(uint32_t number);

  const Device& device_;
  std::mutex mutex_;
  MappedBuffer buffer_;
  std::atomic<FindingRing*> ring_ = nullptr;
  std::atomic<uint32_t> next_ = 0;  // Every record before it has been read, or is lost.
  std::map<std::pair<uint32_t, uint32_t>, FirstHit> hits_;
};

// Gives the finding its context.
void apply(const FindingRecords::FirstHit& hit, const CallTable& calls, Finding& finding);

}  // namespace spvguard::layer
