// A thread-safe map from Vulkan handles to the layer's records of those objects.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>
#include <vector>

namespace spvguard::layer {

// A driver may give equal non-dispatchable objects the same handle, so an entry stays until it has been erased as often
// as it was inserted. Erase it before destroying the object: afterwards, another thread may be given that handle.
template <typename Handle, typename Record>
class HandleMap {
  struct Entry {
    std::shared_ptr<Record> record;
    size_t references = 0;
  };
  using Entries = std::map<Handle, Entry>;

 public:
  // `entry_for` allocates and `insert` does not. Call `entry_for` before creating the object, so that nothing can fail
  // afterwards: some loaders crash if a layer fails a creation that succeeded in the driver.
  using NewEntry = typename Entries::node_type;
  static NewEntry entry_for(std::shared_ptr<Record> record) {
    Entries one;
    return one.extract(one.emplace(Handle{}, Entry{std::move(record)}).first);
  }

  void insert(Handle handle, NewEntry entry) noexcept {
    entry.key() = handle;
    std::unique_lock lock(mutex_);
    auto inserted = entries_.insert(std::move(entry));
    Entry& held = inserted.position->second;
    if (inserted.node) held.record.swap(inserted.node.mapped().record);
    ++held.references;
    lock.unlock();  // A record that was replaced is destroyed outside the lock.
  }

  // Changes the record of an object that exists, which may have had none.
  void assign(Handle handle, std::shared_ptr<Record> record) {
    const std::unique_lock lock(mutex_);
    entries_.try_emplace(handle, Entry{nullptr, 1}).first->second.record.swap(record);
  }

  std::shared_ptr<Record> find(Handle handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.record;
  }

  // Returns some record that passes the test, or null.
  template <typename Test>
  std::shared_ptr<Record> find_if(Test test) const {
    const std::shared_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return test(*entry.second.record); });
    return found == entries_.end() ? nullptr : found->second.record;
  }

  // Returns the record, so that it is never destroyed under the lock.
  std::shared_ptr<Record> erase(Handle handle) {
    const std::unique_lock lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end()) return nullptr;
    std::shared_ptr<Record> record = found->second.record;
    if (--found->second.references == 0) entries_.erase(found);
    return record;
  }

  template <typename Test>
  void erase_if(Test test) {
    const std::unique_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& entry) { return test(*entry.second.record); });
  }

  // Only for when no other thread can reach the map.
  void clear() { entries_.clear(); }

  std::vector<std::shared_ptr<Record>> all() const {
    const std::shared_lock lock(mutex_);
    std::vector<std::shared_ptr<Record>> records;
    records.reserve(entries_.size());
    for (const auto& [handle, entry] : entries_) records.push_back(entry.record);
    return records;
  }

 private:
  mutable std::shared_mutex mutex_;
  Entries entries_;
};

}  // namespace spvguard::layer
