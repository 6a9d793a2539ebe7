// The table of formats, and the packing of their bit fields.
#include "cli/test/format/texels.h"

#include <algorithm>
#include <cmath>

namespace spvguard::runner {
namespace {

constexpr std::array<Field, 4> kBlueFirst{{{16, 8}, {8, 8}, {0, 8}, {24, 8}}},
    kTenBitsEach{{{0, 10}, {10, 10}, {20, 10}, {30, 2}}};

// Named as GLSL's layout qualifiers name them, where they do.
constexpr auto kFormats = std::to_array<Format>({
    {"r32ui", VK_FORMAT_R32_UINT, Type::U32, 1},
    {"rg32ui", VK_FORMAT_R32G32_UINT, Type::U32, 2},
    {"rgba32ui", VK_FORMAT_R32G32B32A32_UINT, Type::U32, 4},
    {"r32i", VK_FORMAT_R32_SINT, Type::I32, 1},
    {"rg32i", VK_FORMAT_R32G32_SINT, Type::I32, 2},
    {"rgba32i", VK_FORMAT_R32G32B32A32_SINT, Type::I32, 4},
    {"r32f", VK_FORMAT_R32_SFLOAT, Type::F32, 1},
    {"rg32f", VK_FORMAT_R32G32_SFLOAT, Type::F32, 2},
    {"rgba32f", VK_FORMAT_R32G32B32A32_SFLOAT, Type::F32, 4},
    {"r16ui", VK_FORMAT_R16_UINT, Type::U16, 1},
    {"rgba16ui", VK_FORMAT_R16G16B16A16_UINT, Type::U16, 4},
    {"r16f", VK_FORMAT_R16_SFLOAT, Type::F16, 1},
    {"rgba16f", VK_FORMAT_R16G16B16A16_SFLOAT, Type::F16, 4},
    {"r8ui", VK_FORMAT_R8_UINT, Type::U8, 1},
    {"rgba8ui", VK_FORMAT_R8G8B8A8_UINT, Type::U8, 4},
    {"r8", VK_FORMAT_R8_UNORM, Type::U8, 1, true},
    {"rgba8", VK_FORMAT_R8G8B8A8_UNORM, Type::U8, 4, true},
    {"r64ui", VK_FORMAT_R64_UINT, Type::U64, 1},
    {"r64i", VK_FORMAT_R64_SINT, Type::I64, 1},
    {"rg8", VK_FORMAT_R8G8_UNORM, Type::U8, 2, true},
    {"r16", VK_FORMAT_R16_UNORM, Type::U16, 1, true},
    {"rgba16", VK_FORMAT_R16G16B16A16_UNORM, Type::U16, 4, true},
    {"rg16f", VK_FORMAT_R16G16_SFLOAT, Type::F16, 2},
    {"rgb32f", VK_FORMAT_R32G32B32_SFLOAT, Type::F32, 3},
    {"rgba8_srgb", VK_FORMAT_R8G8B8A8_SRGB, Type::U8, 4, true},
    {"bgra8", VK_FORMAT_B8G8R8A8_UNORM, Type::U8, 4, true, kBlueFirst},
    {"bgra8_srgb", VK_FORMAT_B8G8R8A8_SRGB, Type::U8, 4, true, kBlueFirst},
    {"rgb10_a2", VK_FORMAT_A2B10G10R10_UNORM_PACK32, Type::U16, 4, true, kTenBitsEach},
    {"rgb10_a2ui", VK_FORMAT_A2B10G10R10_UINT_PACK32, Type::U16, 4, false, kTenBitsEach},
    {"r11f_g11f_b10f", VK_FORMAT_B10G11R11_UFLOAT_PACK32, Type::F16, 3, false, {{{0, 11}, {11, 11}, {22, 10}}}},
    {"rgb565", VK_FORMAT_R5G6B5_UNORM_PACK16, Type::U8, 3, true, {{{11, 5}, {5, 6}, {0, 5}}}},
    {"d32f", VK_FORMAT_D32_SFLOAT, Type::F32, 1},
});

uint64_t mask_of(Field field) { return (uint64_t{1} << field.width) - 1; }

// A small float is a 16-bit one without its sign and its last bits.
unsigned bits_dropped(const Format& format, Field field) { return is_float(format.component) ? 15U - field.width : 0; }

void append_bits(Bytes& bytes, uint64_t bits, size_t size) { bytes.append(reinterpret_cast<const char*>(&bits), size); }

}  // namespace

size_t Format::stored_size(size_t bytes) const {
  size_t bits = 0;
  for (const Field field : fields) bits += field.width;
  return is_packed() ? bytes / texel_size() * bits / 8 : bytes;
}

double Format::largest(uint32_t channel) const {
  if (is_float(component)) return 1;
  if (!normalized) return 255;
  return std::exp2(is_packed() ? fields.at(channel).width : 8 * size_of(component)) - 1;
}

Format format_named(const Directive& directive, std::string_view name) {
  std::vector<std::string_view> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  return kFormats[directive.choose("format", name, names)];
}

Bytes pack(const Format& format, Bytes texels) {
  if (!format.is_packed()) return texels;
  Bytes stored;
  for (std::string_view rest = texels; rest.size() >= format.texel_size();) {
    uint64_t word = 0;
    for (const Field field : std::span(format.fields).first(format.components)) {
      const uint64_t bits = bits_at(rest, format.component);
      const uint64_t kept = to_number(format.component, bits) <= 0 ? 0 : bits >> bits_dropped(format, field);
      word |= std::min(kept, mask_of(field)) << field.shift;
      rest.remove_prefix(size_of(format.component));
    }
    append_bits(stored, word, format.stored_size(format.texel_size()));
  }
  return stored;
}

Bytes unpack(const Format& format, Bytes stored) {
  if (!format.is_packed()) return stored;
  const size_t size = format.stored_size(format.texel_size());
  Bytes texels;
  for (size_t at = 0; at + size <= stored.size(); at += size) {
    const uint64_t word = bits_at(std::string_view(stored).substr(at, size), Type::U64);
    for (const Field field : std::span(format.fields).first(format.components))
      append_bits(texels, (word >> field.shift & mask_of(field)) << bits_dropped(format, field),
                  size_of(format.component));
  }
  return texels;
}

}  // namespace spvguard::runner
