// Turns the application's descriptor infos into tickets and ranges. An update that runs past its binding goes on in the
// next one, so a set's descriptors are one array in the order of their bindings.
#include "layer/state/descriptor_array.h"

#include <algorithm>
#include <cstring>

namespace spvguard::layer {
namespace {

using Descriptor = DescriptorArray::Descriptor;

enum class InfoKind : uint8_t { Image, Buffer, TexelBuffer, Other };

InfoKind info_kind(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return InfoKind::Image;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return InfoKind::Buffer;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return InfoKind::TexelBuffer;
    default: return InfoKind::Other;
  }
}

// A template's data need not be aligned.
template <typename Info>
Info info_at(const char* bytes) {
  Info info;
  std::memcpy(&info, bytes, sizeof info);  // NOLINT(bugprone-sizeof-expression): a handle is a pointer.
  return info;
}

uint32_t ticket_of(const Resources& resources, VkObjectType type, uint64_t handle) {
  if (handle == 0) return kNullTicket;
  const Resources::Resource* resource = resources.find(type, handle);
  return resource != nullptr ? resource->ticket : kUntrackedTicket;
}

// The members that the type does not use may hold anything.
Descriptor image_descriptor(const Resources& resources, VkDescriptorType type, const VkDescriptorImageInfo& info) {
  BoundDescriptor bound = kUntrackedDescriptor;
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER)
    bound.ticket = ticket_of(resources, VK_OBJECT_TYPE_IMAGE_VIEW, bits_of(info.imageView));
  if (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
    bound.range_or_sampler = ticket_of(resources, VK_OBJECT_TYPE_SAMPLER, bits_of(info.sampler));
  if (type == VK_DESCRIPTOR_TYPE_SAMPLER) bound.ticket = bound.range_or_sampler;
  return {bound};
}

Descriptor buffer_descriptor(const Resources& resources, const VkDescriptorBufferInfo& info) {
  if (info.buffer == VK_NULL_HANDLE) return {{kNullTicket, INT32_MAX}};
  const auto capped = [](uint64_t bytes) { return static_cast<uint32_t>(std::min<uint64_t>(bytes, INT32_MAX)); };
  const Resources::Resource* buffer = resources.find(VK_OBJECT_TYPE_BUFFER, bits_of(info.buffer));
  if (buffer == nullptr) return {{kUntrackedTicket, capped(info.range)}};
  const uint32_t to_end = capped(buffer->size - std::min(buffer->size, info.offset));
  return {{buffer->ticket, std::min(capped(info.range), to_end)}, to_end};
}

}  // namespace

void DescriptorArray::reset(std::shared_ptr<const SetLayout> layout, size_t count) {
  layout_.reset();
  descriptors_.assign(count, {});
  layout_ = std::move(layout);
  for (const SetBinding& binding : layout_->bindings) {
    if (binding.immutable_samplers) store(binding.number, 0, binding.count, [](uint32_t) { return Descriptor{}; });
  }
}

void DescriptorArray::write_to(BoundDescriptor* target) const {
  std::ranges::transform(descriptors_, target, &Descriptor::bound);
}

void DescriptorArray::store(uint32_t binding, uint32_t element, uint32_t count, const auto& make) {
  const SetBinding* start = layout_ ? layout_->at_or_after(binding) : nullptr;
  if (start == nullptr || start->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return;
  const uint64_t first = uint64_t{start->first} + element;
  for (uint32_t done = 0; done < count && first + done < descriptors_.size(); ++done) {
    Descriptor& descriptor = descriptors_[static_cast<size_t>(first + done)] = make(done);
    if (start->immutable_samplers) descriptor.bound.range_or_sampler = kUntrackedTicket;
    if (mirror_ != nullptr) mirror_[first + done] = descriptor.bound;
  }
}

void DescriptorArray::write_infos(const Resources& resources, const VkDescriptorUpdateTemplateEntry& entry,
                                  const void* data) {
  store(entry.dstBinding, entry.dstArrayElement, entry.descriptorCount, [&](uint32_t number) -> Descriptor {
    const auto bytes = [&] { return static_cast<const char*>(data) + entry.offset + number * entry.stride; };
    switch (data != nullptr ? info_kind(entry.descriptorType) : InfoKind::Other) {
      case InfoKind::Image:
        return image_descriptor(resources, entry.descriptorType, info_at<VkDescriptorImageInfo>(bytes()));
      case InfoKind::Buffer: return buffer_descriptor(resources, info_at<VkDescriptorBufferInfo>(bytes()));
      case InfoKind::TexelBuffer:
        return {{ticket_of(resources, VK_OBJECT_TYPE_BUFFER_VIEW, info_at<uint64_t>(bytes())), kUntrackedTicket}};
      default: return {kUntrackedDescriptor};
    }
  });
}

void DescriptorArray::write(const Resources& resources, const VkWriteDescriptorSet& write) {
  const auto from = [&](const void* infos, size_t stride) {
    write_infos(resources,
                {write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0, stride},
                infos);
  };
  switch (info_kind(write.descriptorType)) {
    case InfoKind::Image: return from(write.pImageInfo, sizeof(VkDescriptorImageInfo));
    case InfoKind::Buffer: return from(write.pBufferInfo, sizeof(VkDescriptorBufferInfo));
    default: return from(static_cast<const void*>(write.pTexelBufferView), sizeof(uint64_t));
  }
}

void DescriptorArray::write(const Resources& resources, const TemplateEntries& entries, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) write_infos(resources, entry, data);
}

void DescriptorArray::copy(const DescriptorArray* source, const VkCopyDescriptorSet& copy) {
  const SetBinding* start =
      source != nullptr && source->layout_ ? source->layout_->at_or_after(copy.srcBinding) : nullptr;
  store(copy.dstBinding, copy.dstArrayElement, copy.descriptorCount, [&](uint32_t number) -> Descriptor {
    const uint64_t at = start != nullptr ? uint64_t{start->first} + copy.srcArrayElement + number : UINT64_MAX;
    if (start == nullptr || at >= source->descriptors_.size()) return {kUntrackedDescriptor};
    return source->descriptors_[static_cast<size_t>(at)];
  });
}

}  // namespace spvguard::layer
