// A map from Vulkan handles to records, for the calls that a program makes for each draw. A lookup takes no lock and
// writes nothing, unless another thread changes the table at that moment.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace spvguard::layer {

// A handle is a pointer or, in a 32-bit program, may be an integer.
template <typename Handle>
uint64_t bits_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<uintptr_t>(handle);
  } else {
    return handle;
  }
}

// Vulkan forbids destroying an object while a call uses it, so a record that was found stays valid for that call. As in
// HandleMap, an entry stays until it has been erased as often as it was inserted.
template <typename Record>
class HandleTable {
 public:
  // Call this before creating objects, so that `insert` needs no memory afterwards.
  void make_room(size_t count) {
    const std::lock_guard lock(mutex_);
    // The table stays half empty, which also leaves room for what other threads are about to insert.
    const size_t wanted = std::bit_ceil(2 * (size_ + count) + 64);
    Slots* old = current_.load(std::memory_order_relaxed);
    if (old != nullptr && wanted <= old->size()) return;
    Slots& larger = generations_.emplace_back(wanted);
    const Change change(version_);
    for (size_t at = 0; old != nullptr && at < old->size(); ++at) {
      if (const uint64_t key = (*old)[at].key) larger[position(larger, key)].take((*old)[at]);
    }
    current_.store(&larger, std::memory_order_release);
  }

  // An entry that is there already keeps its record.
  template <typename Handle>
  void insert(Handle handle, const std::shared_ptr<Record>& record) noexcept {
    const std::lock_guard lock(mutex_);
    Slots* slots = current_.load(std::memory_order_relaxed);
    if (bits_of(handle) == 0 || slots == nullptr || size_ + 1 >= slots->size()) return;
    Slot& slot = (*slots)[position(*slots, bits_of(handle))];
    if (slot.references++ != 0) return;
    ++size_;
    slot.owner = record;
    slot.record.store(record.get(), std::memory_order_release);
    slot.key.store(bits_of(handle), std::memory_order_release);
  }

  template <typename Handle>
  [[gnu::always_inline]] Record* find(Handle handle) const noexcept {
    const uint32_t version = version_.load(std::memory_order_acquire);
    Record* found = search(bits_of(handle));
    if (version % 2 == 0 && version == version_.load(std::memory_order_acquire)) [[likely]]
      return found;
    return search_under_lock(bits_of(handle));
  }

  // It makes no call, and gives null if another thread changes the table at that moment.
  template <typename Handle>
  [[gnu::always_inline]] Record* try_find(Handle handle) const noexcept {
    const uint32_t version = version_.load(std::memory_order_acquire);
    Record* found = search(bits_of(handle));
    return version % 2 == 0 && version == version_.load(std::memory_order_acquire) ? found : nullptr;
  }

  // Returns the record if that was its last reference, so that it is never destroyed under the lock.
  template <typename Handle>
  std::shared_ptr<Record> erase(Handle handle) noexcept {
    const std::lock_guard lock(mutex_);
    Slots* slots = current_.load(std::memory_order_relaxed);
    if (slots == nullptr) return nullptr;
    const size_t mask = slots->size() - 1;
    size_t hole = position(*slots, bits_of(handle));
    if ((*slots)[hole].references == 0) return nullptr;
    if (--(*slots)[hole].references != 0) return nullptr;
    --size_;
    std::shared_ptr<Record> erased = std::move((*slots)[hole].owner);
    const Change change(version_);
    // A later entry moves into the hole if the hole is on its way from its home.
    for (size_t at = (hole + 1) & mask; (*slots)[at].key != 0; at = (at + 1) & mask) {
      if (((at - home((*slots)[at].key)) & mask) < ((at - hole) & mask)) continue;
      (*slots)[hole].take((*slots)[at]);
      hole = at;
    }
    (*slots)[hole].key.store(0, std::memory_order_release);
    return erased;
  }

 private:
  struct alignas(64) Slot {
    std::atomic<uint64_t> key = 0;
    std::atomic<Record*> record = nullptr;
    std::shared_ptr<Record> owner;
    size_t references = 0;

    void take(Slot& other) {
      owner = std::move(other.owner);
      references = std::exchange(other.references, 0);
      record.store(owner.get(), std::memory_order_release);
      key.store(other.key, std::memory_order_release);
    }
  };
  using Slots = std::vector<Slot>;

  // The version is odd while entries move.
  struct Change {
    explicit Change(std::atomic<uint32_t>& counter) : version(counter) { ++version; }
    ~Change() { ++version; }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    std::atomic<uint32_t>& version;
  };

  static size_t home(uint64_t key) { return static_cast<size_t>(key * 0x9E3779B97F4A7C15 >> 32); }

  // Of the key's slot, or of the empty one that it would get.
  static size_t position(const Slots& slots, uint64_t key) {
    const size_t mask = slots.size() - 1;
    for (size_t at = home(key) & mask;; at = (at + 1) & mask) {
      const uint64_t held = slots[at].key.load(std::memory_order_acquire);
      if (held == key || held == 0) return at;
    }
  }

  [[gnu::noinline]] Record* search_under_lock(uint64_t key) const {
    const std::lock_guard lock(mutex_);
    return search(key);
  }

  [[gnu::always_inline]] Record* search(uint64_t key) const {
    const Slots* slots = current_.load(std::memory_order_acquire);
    if (slots == nullptr || key == 0) return nullptr;
    const Slot& slot = (*slots)[position(*slots, key)];
    return slot.key.load(std::memory_order_acquire) == key ? slot.record.load(std::memory_order_acquire) : nullptr;
  }

  std::atomic<Slots*> current_ = nullptr;
  std::atomic<uint32_t> version_ = 0;
  mutable std::mutex mutex_;
  std::deque<Slots> generations_;  // The outgrown ones stay, since a lookup may still be reading one.
  size_t size_ = 0;
};

}  // namespace spvguard::layer
