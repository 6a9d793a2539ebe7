// Copies records out of the ring while shaders may be writing it, and accepts those whose checksum is right.
#include "layer/report/records.h"

#include <bit>
#include <cstddef>
#include <cstring>

#include "layer/findings/sanitizer.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

constexpr size_t kRecordWords = sizeof(FindingRecord) / sizeof(uint32_t);

}  // namespace

bool FindingRecords::prepare() {
  const std::lock_guard lock(mutex_);
  if (ring_ != nullptr) return true;
  bool created = false;
  run_unless_out_of_memory(
      [&] { created = buffer_.create(device_, sizeof(FindingRing), VK_MEMORY_PROPERTY_HOST_CACHED_BIT); });
  if (!created) {
    buffer_.destroy(device_);
    return false;
  }
  std::memset(buffer_.data, 0, sizeof(FindingRing));
  *device_.block->at<uint64_t>(offsetof(StateHeader, ring) / sizeof(uint32_t)) = buffer_.address;
  ring_ = static_cast<FindingRing*>(buffer_.data);
  return true;
}

void FindingRecords::destroy_objects() {
  const std::lock_guard lock(mutex_);
  if (ring_.exchange(nullptr) != nullptr) buffer_.destroy(device_);
}

uint32_t FindingRecords::begun() const {
  FindingRing* ring = ring_;
  return ring != nullptr ? std::atomic_ref{ring->begun}.load(std::memory_order_acquire) : next_.load();
}

bool FindingRecords::is_waiting() const { return begun() != next_; }

bool FindingRecords::read_one(uint32_t number) {
  auto* source = reinterpret_cast<uint32_t*>(&ring_.load()->records[number % FindingRing::kRecords]);
  std::array<uint32_t, kRecordWords> words{};
  for (size_t i = 0; i < kRecordWords; ++i) words[i] = std::atomic_ref{source[i]}.load(std::memory_order_acquire);
  uint32_t checksum = number + 1;
  for (const uint32_t word : std::span(words).first(kRecordWords - 1)) checksum = checksum * kChecksumFactor + word;
  const auto record = std::bit_cast<FindingRecord>(words);
  if (record.checksum != checksum) return false;

  const auto [entry, is_new] =
      hits_.try_emplace({record.shader, record.slot_start * sizeof(uint32_t) / sizeof(FindingSlot)}, FirstHit{record});
  if (!is_new) return true;
  FindingContext& context = entry->second.context;
  context.stage = static_cast<Stage>(std::min(record.invocation[2] >> 24, static_cast<uint32_t>(Stage::Other)));
  if (device_.tracker) device_.tracker->describe(record, context);
  return true;
}

void FindingRecords::read() noexcept {
  if (!is_waiting()) return;
  const std::lock_guard lock(mutex_);
  const uint32_t end = begun();
  if (end - next_ > FindingRing::kRecords) next_ = end - FindingRing::kRecords;
  // Records are finished in any order, so those after an unfinished one are looked at again next time.
  bool all_whole = true;
  for (uint32_t number = next_; number != end; ++number) {
    run_unless_out_of_memory([&] { all_whole &= read_one(number); });
    if (all_whole) next_ = number + 1;
  }
}

void FindingRecords::give_up() noexcept {
  const uint32_t end = begun();
  read();
  const std::lock_guard lock(mutex_);
  if (static_cast<int32_t>(end - next_) > 0) next_ = end;
}

std::optional<FindingRecords::FirstHit> FindingRecords::take(uint32_t shader, uint32_t site) {
  const std::lock_guard lock(mutex_);
  auto node = hits_.extract({shader, site});
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

void FindingRecords::forget(uint32_t shader) noexcept {
  read();
  const std::lock_guard lock(mutex_);
  hits_.erase(hits_.lower_bound({shader, 0}), hits_.upper_bound({shader, UINT32_MAX}));
}

void apply(const FindingRecords::FirstHit& hit, const CallTable& calls, Finding& finding) {
  const FindingRecord& record = hit.record;
  Site& site = finding.site;
  FindingContext& context = finding.context = hit.context;
  context.callers = callers_of(calls, site, record.call_path);
  context.invocation = {record.invocation[0], record.invocation[1], record.invocation[2] & 0xFFFFFF};
  context.invocation.resize(invocation_parts(context.stage));

  // The sanitizer writes its record when the invocation ends, long after the descriptor was used.
  if (is_of_sanitizer(site.kind)) return context.resource.clear();

  // The record has the descriptor that was used last, which may be no part of this finding. A function's parameter has
  // no binding, and only the record can say which it was given.
  const uint32_t key = record.resource_key & ~kArrayKeyBit;
  const bool is_of_a_parameter = !site.binding && key > kAddressKey &&
                                 (site.memory == MemoryClass::Image || site.memory == MemoryClass::Descriptor);
  if (is_of_a_parameter) {
    site.set = (key >> 24) - 1;
    site.binding = key % kArrayKeyBit;
  }
  const bool is_in_a_buffer =
      key == kAddressKey && (site.kind == FindingKind::AddressRange || site.kind == FindingKind::DestroyedBuffer ||
                             site.kind == FindingKind::MisalignedAddress);
  const bool is_past_the_set = site.memory == MemoryClass::Descriptor && site.kind == FindingKind::Bounds;
  const bool is_its_descriptor =
      site.binding && key == descriptor_key(site.set.value_or(0), *site.binding) && !is_past_the_set;
  if (is_its_descriptor && key != record.resource_key) context.element = record.element;
  if (!is_its_descriptor && !is_in_a_buffer) context.resource.clear();
}

}  // namespace spvguard::layer
