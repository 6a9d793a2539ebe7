// The shadow that remembers who has touched each piece of one variable, or cell, since the last barrier.
//
// An access leaves a stamp with an atomic maximum, and looks at the stamp that was there:
//
//     barriers passed | is of the dominant kind | invocation | which access
//
// A newer stamp beats an older one, and a write beats a read. Of those left, one word keeps the highest invocation and
// another the lowest, so an invocation's own stamp cannot hide another's in both. Each word finds a race whichever of
// its two accesses comes first, so timing plays no part.
#pragma once

#include "core/passes/checks/shadow/racing_accesses.h"

namespace spvguard::checks {

// The private variables that count an invocation's barriers.
struct BarrierCounts {
  Id workgroup = 0;
  Id subgroup = 0;  // Since the last workgroup barrier. Zero if they cannot be counted.
  bool has_subgroup_barriers = false;
};

class RaceCells {
 public:
  static constexpr size_t kMostAccesses = 1024;

  RaceCells(SanitizerContext& context, const BarrierCounts& counts, const RacingMemory& memory);

  // Each cell of a buffer has one more, for the key of the piece that it stands for.
  uint32_t words_per_cell() const { return static_cast<uint32_t>(words_.size()) + (is_table_ ? 1 : 0); }
  void allocate(uint32_t cells);

  // Stamps a cell, or for a buffer the cell of that key. UINT32_MAX is none. Gives a stamp that conflicts, or zero.
  Id build_stamp(Builder& b, const Function& function, Id cell, Id access_number, AccessKind kind, uint32_t company);
  Id build_invocation(Builder& b);
  Id invocation_in(Builder& b, Id stamp) const { return field(b, stamp, access_bits_, invocation_bits_); }
  Id access_number_in(Builder& b, Id stamp) const { return field(b, stamp, 0, access_bits_); }

 private:
  struct ShadowWord {
    AccessKind dominant;
    bool keeps_lowest;
    bool is_within_subgroup;  // It counts subgroup barriers too, and only for invocations of one subgroup.
    bool operator==(const ShadowWord&) const = default;
  };

  static Id field(Builder& b, Id word, Word first, Word count);
  std::vector<ShadowWord> words_for(AccessKind kind, uint32_t company) const;
  Id find_cell(Builder& b, const Function& function, Id key);
  Id stamp_word(Builder& b, const ShadowWord& word, Id cell, Id access_number, AccessKind kind, Id found);

  SanitizerContext& context_;
  const BarrierCounts counts_;
  const bool is_table_;
  std::vector<ShadowWord> words_;
  Word access_bits_, invocation_bits_, subgroup_barrier_bits_, barrier_bits_;
  Word first_word_ = 0, cells_ = 0;
};

}  // namespace spvguard::checks
