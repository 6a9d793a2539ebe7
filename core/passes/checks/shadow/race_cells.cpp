// Chooses the words that a variable's cells need, and builds the code that stamps them.
#include "core/passes/checks/shadow/race_cells.h"

#include <bit>

namespace spvguard::checks {
namespace {

constexpr uint32_t kLargestSubgroup = 128, kMostProbes = 8;

Word bits_for(size_t count) { return static_cast<Word>(std::bit_width(std::max<size_t>(count, 2) - 1)); }
Word ones(Word bits) { return (1U << bits) - 1; }

}  // namespace

RaceCells::RaceCells(SanitizerContext& context, const BarrierCounts& counts, const RacingMemory& memory)
    : context_(context),
      counts_(counts),
      is_table_(!memory.scalars),
      access_bits_(bits_for(memory.accesses.size())),
      invocation_bits_(
          bits_for(std::max(context.shadow.invocations(), counts.has_subgroup_barriers ? kLargestSubgroup : 0))),
      subgroup_barrier_bits_(counts.subgroup ? (31 - access_bits_ - invocation_bits_) * 2 / 5 : 0),
      barrier_bits_(31 - access_bits_ - invocation_bits_ - subgroup_barrier_bits_) {
  for (const RacingAccess& access : memory.accesses) {
    for (const ShadowWord& word : words_for(access.kind, access.company)) {
      if (std::ranges::count(words_, word) == 0) words_.push_back(word);
    }
  }
}

// A plain read conflicts with an atomic write, though neither does with its own kind. Either could hide the other, so
// each is dominant in two words.
std::vector<RaceCells::ShadowWord> RaceCells::words_for(AccessKind kind, uint32_t company) const {
  std::vector<ShadowWord> words;
  const auto add = [&](AccessKind dominant, bool keeps_lowest) {
    words.push_back({dominant, keeps_lowest, false});
    if (counts_.subgroup) words.push_back({dominant, keeps_lowest, true});
  };
  if (company & kPlainWrite) add(kPlainWrite, false);
  if ((company & kPlainWrite) && company != kPlainWrite) add(kPlainWrite, true);
  constexpr uint32_t kMixed = kPlainRead | kAtomicWrite;
  if ((company & kMixed) != kMixed || (kind & kMixed) == 0) return words;
  for (const AccessKind dominant : {kPlainRead, kAtomicWrite}) {
    for (const bool keeps_lowest : {false, true}) add(dominant, keeps_lowest);
  }
  return words;
}

void RaceCells::allocate(uint32_t cells) {
  cells_ = cells;
  first_word_ = context_.shadow.take(cells * words_per_cell());
}

Id RaceCells::field(Builder& b, Id word, Word first, Word count) {
  return b.binary(spv::OpBitwiseAnd, b.binary(spv::OpShiftRightLogical, word, b.u32(first)), b.u32(ones(count)));
}

// Vulkan does not say which local indices make a subgroup. So where that matters, invocations are numbered by subgroup.
Id RaceCells::build_invocation(Builder& b) {
  WorkgroupShadow& shadow = context_.shadow;
  if (!counts_.has_subgroup_barriers) return shadow.built_in(b, spv::BuiltInLocalInvocationIndex);
  const Id subgroup = shadow.built_in(b, spv::BuiltInSubgroupId);
  const Id first = b.binary(spv::OpIMul, subgroup, shadow.built_in(b, spv::BuiltInSubgroupSize));
  return field(b, b.binary(spv::OpIAdd, first, shadow.built_in(b, spv::BuiltInSubgroupLocalInvocationId)), 0,
               invocation_bits_);
}

// A buffer's cells are a hash table, in which a key keeps its cell for good. Consecutive keys never collide.
Id RaceCells::find_cell(Builder& b, const Function& function, Id key) {
  const Id stored = b.binary(spv::OpIAdd, key, b.u32(1));
  const Id high = b.binary(spv::OpShiftRightLogical, key, b.u32(bits_for(cells_)));
  const Id home = b.binary(spv::OpIAdd, key, field(b, b.binary(spv::OpIMul, high, b.u32(kChecksumFactor)), 16, 16));
  Id cell = 0, is_own = 0;
  const auto probe = [&](Id position) {
    cell = field(b, position, 0, bits_for(cells_));
    const Id word = b.binary(spv::OpIAdd, cell, b.u32(first_word_ + static_cast<Word>(words_.size()) * cells_));
    const Id owner = context_.shadow.atomic(b, spv::OpAtomicCompareExchange, word, {b.u32(0), stored, b.u32(0)});
    const Id was_free = b.compare(spv::OpIEqual, owner, b.u32(0));
    is_own = b.logical_or(was_free, b.compare(spv::OpIEqual, owner, stored));
  };
  if (context_.pass.options.loops_share_a_limit) {
    probe(home);
  } else {
    const Id tries = b.local_variable(function, b.uint_type(), b.u32(0));
    b.repeat_until([&] {
      const Id tried = b.load(tries);
      // A stride of about a third of the table steps over a run of neighbours.
      probe(b.binary(spv::OpIAdd, home, b.binary(spv::OpIMul, tried, b.u32(cells_ * 3 / 8 | 1))));
      b.store(tries, b.binary(spv::OpIAdd, tried, b.u32(1)));
      return b.logical_or(is_own, b.compare(spv::OpIEqual, tried, b.u32(kMostProbes - 1)));
    });
  }
  return b.select(is_own, cell, b.u32(UINT32_MAX));
}

Id RaceCells::stamp_word(Builder& b, const ShadowWord& word, Id cell, Id access_number, AccessKind kind, Id found) {
  const Word dominant_bit = access_bits_ + invocation_bits_, first_count_bit = dominant_bit + 1;
  const auto shifted = [&](Id value, Word by) { return b.binary(spv::OpShiftLeftLogical, value, b.u32(by)); };
  Id barriers = shifted(b.binary(spv::OpIAdd, b.load(counts_.workgroup), b.u32(1)), subgroup_barrier_bits_);
  Id conflicts = 0;
  if (word.is_within_subgroup) {
    const Id most = b.u32(ones(subgroup_barrier_bits_));
    const Id count = b.glsl(GLSLstd450UMin, b.uint_type(), {b.load(counts_.subgroup), most});
    barriers = b.binary(spv::OpBitwiseOr, barriers, count);
    conflicts = b.compare(spv::OpINotEqual, count, most);
  }
  const Id flip = b.u32(word.keeps_lowest ? ones(invocation_bits_) << access_bits_ : 0);
  const bool is_dominant = kind == word.dominant;
  Id stamp =
      b.binary(spv::OpBitwiseOr, shifted(barriers, first_count_bit), b.u32(is_dominant ? 1U << dominant_bit : 0));
  stamp = b.binary(spv::OpBitwiseOr, stamp, shifted(build_invocation(b), access_bits_));
  stamp = b.binary(spv::OpBitwiseXor, b.binary(spv::OpBitwiseOr, stamp, access_number), flip);

  const auto number = static_cast<Word>(std::ranges::find(words_, word) - words_.begin());
  const Id old = context_.shadow.atomic(b, spv::OpAtomicUMax,
                                        b.binary(spv::OpIAdd, cell, b.u32(first_word_ + number * cells_)), {stamp});
  const Id difference = b.binary(spv::OpBitwiseXor, old, stamp);
  const auto require = [&](Op comparison, Id left, Id right) {
    conflicts = b.logical_and(conflicts, b.compare(comparison, left, right));
  };
  require(spv::OpULessThan, difference, b.u32(1U << first_count_bit));
  if (kind != kPlainWrite) require(spv::OpUGreaterThanEqual, difference, b.u32(1U << dominant_bit));
  // Two invocations are of one subgroup if they differ only in the bits below its size.
  const bool is_between_subgroups = counts_.has_subgroup_barriers && !word.is_within_subgroup;
  const Id distance = invocation_in(b, difference);
  const Id size = counts_.has_subgroup_barriers ? context_.shadow.built_in(b, spv::BuiltInSubgroupSize) : 0;
  require(spv::OpUGreaterThanEqual, distance, is_between_subgroups ? size : b.u32(1));
  if (word.is_within_subgroup) require(spv::OpULessThan, distance, size);
  return b.select(conflicts, b.binary(spv::OpBitwiseXor, old, flip), found);
}

Id RaceCells::build_stamp(Builder& b, const Function& function, Id cell, Id access_number, AccessKind kind,
                          uint32_t company) {
  const auto none = [&] { return b.u32(0); };
  const Id is_counting = b.compare(spv::OpULessThan, b.load(counts_.workgroup), b.u32(ones(barrier_bits_)));
  if (is_table_) {
    const Id key = cell, result = b.local_variable(function, b.uint_type(), b.u32(UINT32_MAX));
    b.emit_if(b.compare(spv::OpINotEqual, key, b.u32(UINT32_MAX)),
              [&] { b.store(result, find_cell(b, function, key)); });
    cell = b.load(result);
  }
  const auto stamp_all = [&] {
    Id found = none();
    for (const ShadowWord& word : words_for(kind, company))
      found = stamp_word(b, word, cell, access_number, kind, found);
    return found;
  };
  return b.emit_if(b.logical_and(is_counting, b.compare(spv::OpULessThan, cell, b.u32(cells_))), stamp_all, none);
}

}  // namespace spvguard::checks
