#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace spvguard::layer {

// What we know of each live Vulkan object, for any number of threads. A driver may give equal objects one handle, so
// an entry stays until it has been erased as often as it was inserted. Erase before destroying the object: after
// that, another thread may be given its handle.
template <typename Handle, typename Record>
class HandleMap {
 public:
  void insert(Handle handle, std::shared_ptr<Record> record) {
    const std::unique_lock lock(mutex_);
    Entry& entry = entries_[handle];
    entry.record.swap(record);
    ++entry.references;
  }

  std::shared_ptr<Record> find(Handle handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(handle);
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
  struct Entry {
    std::shared_ptr<Record> record;
    size_t references = 0;
  };

  mutable std::shared_mutex mutex_;
  std::unordered_map<Handle, Entry> entries_;
};

}  // namespace spvguard::layer
