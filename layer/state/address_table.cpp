// Finds room for each new table, writes it, and frees the old ones.
#include "layer/state/address_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// Two tables never share a line of a GPU's cache.
constexpr size_t kBlockBytes = 256;
constexpr size_t kLeastChunkBytes = size_t{1} << 20, kMaxBytes = size_t{256} << 20;

// The header starts with the word that shaders read, and this table follows it.
constexpr uint32_t kOpenTableWord = StateBlock::kAddressHeader + sizeof(AddressRange) / sizeof(uint32_t);
constexpr uint64_t kHalf = uint64_t{1} << 63, kQuarter = kHalf / 2;
// It covers the lowest and the highest quarter of all addresses, except null. Drivers use only those.
constexpr AddressRange kOpenTable[] = {{2, 0}, {kNullAddresses, kQuarter}, {kHalf + kQuarter, kQuarter - 1}};

}  // namespace

void* AddressTable::Place::data() const { return static_cast<char*>(chunk->buffer.data) + first * kBlockBytes; }

VkDeviceAddress AddressTable::Place::address() const { return chunk->buffer.address + first * kBlockBytes; }

uint64_t AddressTable::address() {
  const std::lock_guard lock(mutex_);
  const StateBlock& block = *device_.block;
  if (!is_in_use_) {
    std::memcpy(block.at(kOpenTableWord), kOpenTable, sizeof kOpenTable);
    switch_to(block.address_of(kOpenTableWord));
    is_in_use_ = true;
  }
  return block.address_of(StateBlock::kAddressHeader);
}

void AddressTable::publish() noexcept {
  if (!is_in_use_) return;
  const std::lock_guard lock(mutex_);
  if (!is_in_use_ || (!ranges_.has_changed() && !accepts_everything_ && !lost_track_)) return;
  bool written = false;
  if (!lost_track_) lost_track_ = !run_unless_out_of_memory([&] { written = write_table(); });
  accepts_everything_ = !written;
  if (written) return;
  switch_to(device_.block->address_of(kOpenTableWord));
  device_.ignore_out_of_memory([&] {
    device_.warn_incomplete("there is no room for the table of buffers, so some device addresses are not checked");
  });
}

bool AddressTable::write_table() {
  const uint64_t ended = barriers_.ended_submissions();
  for (; tables_.size() > 1 && tables_.front().last_submission <= ended; tables_.pop_front())
    tables_.front().chunk->free.give_back(tables_.front().first, tables_.front().blocks);

  const std::vector<AddressRange> table = ranges_.take_table();
  const size_t bytes = std::span(table).size_bytes();
  const std::optional<Place> place = allocate(bytes);
  if (!place) return false;
  std::memcpy(place->data(), table.data(), bytes);
  tables_.push_back(*place);
  switch_to(place->address());
  // This is read after the switch, so a submission that is counted later cannot see the old table.
  if (tables_.size() > 1) tables_.end()[-2].last_submission = barriers_.submissions();
  return true;
}

// A GPU's own memory is mapped write-combining, where a release store does not keep its place. A full fence does.
void AddressTable::switch_to(VkDeviceAddress table) {
  std::atomic_ref word{*device_.block->at<uint64_t>(StateBlock::kAddressHeader)};
  std::atomic_thread_fence(std::memory_order_seq_cst);
  word.store(table, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

std::optional<AddressTable::Place> AddressTable::allocate(size_t bytes) {
  const auto blocks = static_cast<uint32_t>((bytes + kBlockBytes - 1) / kBlockBytes);
  for (Chunk& chunk : chunks_) {
    if (const std::optional<uint32_t> first = chunk.free.take(blocks)) return Place{&chunk, *first, blocks};
  }
  // Each chunk at least doubles the total, so there are few.
  const size_t size = std::bit_ceil(std::max({kLeastChunkBytes, chunk_bytes_, 2 * bytes}));
  if (size > kMaxBytes - chunk_bytes_) return std::nullopt;
  Chunk& chunk = chunks_.emplace_back(Chunk{FreeRanges{static_cast<uint32_t>(size / kBlockBytes)}});
  bool created = false;
  run_unless_out_of_memory([&] { created = chunk.buffer.create(device_, size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT); });
  if (!created) {
    chunk.buffer.destroy(device_);
    chunks_.pop_back();
    return std::nullopt;
  }
  chunk_bytes_ += size;
  return Place{&chunk, chunk.free.take(blocks).value_or(0), blocks};
}

void AddressTable::destroy_objects() {
  const std::lock_guard lock(mutex_);
  for (Chunk& chunk : chunks_) chunk.buffer.destroy(device_);
  is_in_use_ = false;
}

}  // namespace spvguard::layer
