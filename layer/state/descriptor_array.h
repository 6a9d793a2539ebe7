// What the layer knows of the descriptors of one set, and how writes and copies change that.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "layer/state/layouts.h"
#include "layer/state/resources.h"

namespace spvguard::layer {

using TemplateEntries = std::vector<VkDescriptorUpdateTemplateEntry>;

// It is the contents of a descriptor set, or of a command buffer's push descriptors. No update allocates or takes a
// lock.
class DescriptorArray {
 public:
  struct Descriptor {
    BoundDescriptor bound;
    uint32_t bytes_to_end = INT32_MAX;  // From a buffer descriptor's offset to the end of its buffer.
  };

  // Makes it `count` descriptors that were never written.
  void reset(std::shared_ptr<const SetLayout> layout, size_t count);
  // Writes them there, and every later change too.
  void mirror_to(BoundDescriptor* mirror) { write_to(mirror_ = mirror); }

  const SetLayout* layout() const { return layout_.get(); }
  std::span<const Descriptor> descriptors() const { return descriptors_; }
  void write_to(BoundDescriptor* target) const;

  void write(const Resources& resources, const VkWriteDescriptorSet& write);
  void write(const Resources& resources, const TemplateEntries& entries, const void* data);
  // `source` is null if its set is not known.
  void copy(const DescriptorArray* source, const VkCopyDescriptorSet& copy);

 private:
  // Calls `make` with 0, 1 and so on, and stores what it gives from that element of that binding on.
  void store(uint32_t binding, uint32_t element, uint32_t count, const auto& make);
  void write_infos(const Resources& resources, const VkDescriptorUpdateTemplateEntry& entry, const void* data);

  std::shared_ptr<const SetLayout> layout_;
  std::vector<Descriptor> descriptors_;
  BoundDescriptor* mirror_ = nullptr;
};

}  // namespace spvguard::layer
