// The formats of images, texel buffers and vertices.
//
// A test gives and compares a texel as one value for each component, in the order red, green, blue, alpha. A packed
// format is converted on its way to the device and back.
#pragma once

#include <volk.h>

#include <array>

#include "cli/test/format/values.h"

namespace spvguard::runner {

struct Field {
  uint8_t shift = 0, width = 0;
};

struct Format {
  std::string_view name;
  VkFormat vulkan = VK_FORMAT_UNDEFINED;
  Type component = Type::Inferred;
  uint32_t components = 1;
  bool normalized = false;
  std::array<Field, 4> fields{};  // Of a packed format. With floats, each has five bits of exponent and no sign.

  size_t texel_size() const { return components * size_of(component); }
  bool is_packed() const { return fields[0].width != 0; }
  // What so many bytes of texels take on the device.
  size_t stored_size(size_t bytes) const;
  // The value that stands for full brightness.
  double largest(uint32_t channel) const;
};

Format format_named(const Directive& directive, std::string_view name);

// Both leave a format that is not packed as it is.
Bytes pack(const Format& format, Bytes texels);
Bytes unpack(const Format& format, Bytes stored);

}  // namespace spvguard::runner
