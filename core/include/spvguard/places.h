// The instructions that a finding of the sanitizer can name.
//
// A bounds check has a slot of its own. The sanitizer watches nearly every instruction, so a shader has only a few
// slots for it. A finding takes a free one, and writes into it the numbers of two places: where the fault is, and the
// other side of it.
#pragma once

#include <spvguard/sites.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// A shader's findings after this many different ones are counted with one of those.
inline constexpr uint32_t kSanitizerSlots = 32;
inline constexpr uint32_t kMaxPlaces = 0xFFFF;

// The string views are of literals. The fields that a Site has too mean the same.
struct Place {
  FindingKind kind = FindingKind::Race;
  Cause cause = Cause::None;
  Operation operation = Operation::Compute;
  MemoryClass memory = MemoryClass::Local;
  std::string_view subject, fix;  // `fix` may be a comma list.
  uint8_t operands = 0;           // How many values a finding there has for its operands.
  bool is_promoted = false;       // The access is atomic, or atomic promotion makes it so.
  bool may_be_a_copy = false;     // It reads all of a private or function variable, as passing a parameter does.
  // For a race: accesses with the same number, other than zero, have no place between them where a barrier would help.
  // They are in the same divergent code, or update one location.
  uint32_t divergent_region = 0;
  uint32_t offset = 0, line = 0, function = Call::kUnknown;
  uint32_t variable = 0, member = 0, file = 0, source = 0;  // In Places::texts.
  std::optional<uint32_t> set, binding;
};

struct Places {
  std::vector<Place> all;  // Place 0 is none.
  std::vector<std::string> texts;
  uint32_t first_slot = 0;  // The slots from this one on are the sanitizer's.
};

// What the sanitizer writes to a FindingSlot.
struct SanitizerHit {
  explicit SanitizerHit(const FindingSlot& slot)
      : place(slot.index_low >> 16),
        other_place(slot.index_low & 0xFFFF),
        values{slot.index_high, slot.length, slot.recorded & ~1U} {}

  uint32_t place, other_place;
  // By kind and cause:
  //   race              the local invocations at the two places, a half each; the array index plus one, or 0;
  //                     kFoundAtOtherPlace
  //   nan               the bits of up to three operands, as 32-bit floats. If they were lost, the first is a NaN.
  //   shift             the amount, in 16 signed bits
  //   bit_field         the offset and the count, a byte each
  //   float_to_int      the upper 16 bits of the float
  //   descriptor_index  two indices
  //   uninitialized     the place that first computed with the value, or 0
  //   barrier           how many invocations arrived, and how many there are
  std::array<uint32_t, 3> values;

  static constexpr uint32_t kFoundAtOtherPlace = 2;
};

}  // namespace spvguard
