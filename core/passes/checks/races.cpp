// Finds two invocations of a workgroup that touch the same memory with no barrier between them, where one writes and
// they are not both atomic.
//
//     tile[i] = x;    becomes    other = stamp(shadow[i]); if (other) note(this access, other); tile[i] = x;
//     barrier();      becomes    barrier(); ++barriers;
//
// race_cells.h has the stamps. An access counts as the application wrote it, even if promotion has made it atomic.
#include <bit>
#include <map>
#include <memory>
#include <numeric>
#include <set>

#include "core/analysis/barrier_intervals.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/shadow/race_cells.h"

namespace spvguard::checks {
namespace {

constexpr uint32_t kMostCellsPerAccess = 16;
// A buffer's table has this many cells for each invocation, if there is room.
constexpr uint32_t kTableCellsPerInvocation = 4, kUsualTable = 256, kSmallestTable = 16;

// A load and a store through one pointer in one block, as in `counts[bin] += 1`. If those race, so do two of the
// stores, and no barrier between them helps. So they share a number, as the accesses of a divergent region do.
class Updates {
 public:
  Id region_of(const Module& module, const RacingAccess& access) {
    const Instruction& instruction = *access.instruction;
    if (!instruction.is(spv::OpLoad, spv::OpStore)) return 0;
    // glslang builds the same chain once for each.
    const Instruction& pointer = module.definition(instruction.operand(0));
    const WordSpan chain = pointer.operands();
    Id& load = first_loads_[{access.block,
                             pointer.is(spv::OpAccessChain) ? Words(chain.begin(), chain.end()) : Words{pointer.id()}}];
    if (!load && instruction.is(spv::OpLoad)) load = instruction.id();
    return load;
  }

 private:
  std::map<std::pair<Id, Words>, Id> first_loads_;  // By block and pointer.
};

class RaceDetector {
 public:
  explicit RaceDetector(SanitizerContext& context) : context_(context), module_(context.module) {}

  void run() {
    std::vector<RacingMemory> memories = find_racing_accesses(context_, paths_);
    if (memories.empty() || context_.shadow.invocations() == 1) return;
    const Instructions barriers = find_barriers();
    std::vector<Watched> watched;
    watched.reserve(memories.size());
    for (RacingMemory& memory : memories) watched.push_back(plan(std::move(memory)));
    share_out(watched);
    bool has_any = false;
    for (const Watched& memory : watched) has_any |= instrument(memory);
    if (has_any) std::ranges::for_each(barriers, [&](Instruction& barrier) { count_barrier(barrier); });
  }

 private:
  struct Watched {
    RacingMemory memory;
    std::shared_ptr<RaceCells> cells;
    uint32_t unit;  // Scalars in a cell.
    uint32_t wanted_cells, given_cells = 0;
  };

  Instructions find_barriers() {
    Instructions barriers;
    for (const Function& function : module_.functions()) {
      if (!context_.shadow.is_available_in(function.id())) continue;
      for (Instruction& instruction : function.body()) {
        if (instruction.is(spv::OpControlBarrier)) barriers.emplace_back(instruction);
        counts_.has_subgroup_barriers |= barrier_scope(module_, instruction) == spv::ScopeSubgroup;
      }
    }
    counts_.workgroup = context_.pass.state.add_variable(1);
    if (!counts_.has_subgroup_barriers) return barriers;
    module_.require_version_1_3();
    module_.require_capability(spv::CapabilityGroupNonUniform);
    if (context_.options.subgroup_arithmetic) counts_.subgroup = context_.pass.state.add_variable(1);
    return barriers;
  }

  // Only some of a subgroup may have come through an earlier subgroup barrier, so those here take the highest count.
  void count_barrier(Instruction& barrier) {
    Builder b{module_, after(barrier)};
    if (barrier_scope(module_, barrier) != spv::ScopeSubgroup) {
      b.store(counts_.workgroup, b.binary(spv::OpIAdd, b.load(counts_.workgroup), b.u32(1)));
      if (counts_.subgroup) b.store(counts_.subgroup, b.u32(0));
    } else if (counts_.subgroup) {
      module_.require_capability(spv::CapabilityGroupNonUniformArithmetic);
      const Id highest = b.emit(spv::OpGroupNonUniformUMax, b.uint_type(),
                                {b.u32(spv::ScopeSubgroup), spv::GroupOperationReduce, b.load(counts_.subgroup)});
      b.store(counts_.subgroup, b.binary(spv::OpIAdd, highest, b.u32(1)));
    }
  }

  Watched plan(RacingMemory memory) {
    for (; memory.accesses.size() > RaceCells::kMostAccesses; memory.accesses.pop_back())
      context_.pass.remarks.add(Remark::TooManyPlaces);
    uint32_t unit = 0;
    for (const RacingAccess& access : memory.accesses) {
      unit = std::gcd(unit, std::gcd(access.scalars, access.offset.fixed));
      for (const ScalarOffset::Term& term : access.offset.terms) unit = std::gcd(unit, term.stride);
    }
    const uint32_t table =
        std::max(std::bit_ceil(kTableCellsPerInvocation * context_.shadow.invocations()), kUsualTable);
    const uint32_t wanted = memory.scalars ? (*memory.scalars + unit - 1) / unit : table;
    auto cells = std::make_shared<RaceCells>(context_, counts_, memory);
    return {std::move(memory), std::move(cells), unit, wanted};
  }

  // The smallest come first, so that what they leave goes to the others.
  void share_out(std::vector<Watched>& watched) {
    const auto words = [](const Watched& each) { return uint64_t{each.wanted_cells} * each.cells->words_per_cell(); };
    std::ranges::stable_sort(watched, {}, words);
    uint32_t left = context_.shadow.free_words();
    if (context_.options.uninitialized || context_.options.nan) left -= left / 3;
    for (size_t waiting = watched.size(); Watched & each : watched) {
      const auto share = static_cast<uint32_t>(left / waiting--);
      uint32_t cells = std::min(each.wanted_cells, share / each.cells->words_per_cell());
      if (!each.memory.scalars) cells = cells < kSmallestTable ? 0 : std::bit_floor(cells);
      each.cells->allocate(each.given_cells = cells);
      left -= cells * each.cells->words_per_cell();
    }
  }

  // Gives the first one's number. The others follow it.
  Word add_places(const RacingMemory& memory) {
    std::vector<Site> names;
    std::set<std::string> atomic_members;
    for (const RacingAccess& access : memory.accesses) {
      names.push_back(bounds::site_at_end(module_, *access.path));
      if (access.kind & (kAtomicRead | kAtomicWrite)) atomic_members.insert(names.back().member);
    }
    Word last = 0;
    Updates updates;
    for (size_t i = 0; i < names.size(); ++i) {
      const RacingAccess& access = memory.accesses[i];
      const bool is_promoted = context_.pass.options.atomics ? access.instruction->kind() == Kind::Atomic
                                                             : atomic_members.contains(names[i].member);
      const Id uniform_block = context_.uniformity().last_uniform_block(access.block);
      const Place place{.kind = FindingKind::Race,
                        .operation = access.kind == kPlainRead    ? Operation::Read
                                     : access.kind == kPlainWrite ? Operation::Write
                                                                  : Operation::Atomic,
                        .memory = memory.scalars ? MemoryClass::Local : MemoryClass::Storage,
                        .subject = memory.scalars ? "workgroup" : "buffer",
                        .fix = is_coherent_access(module_, *access.instruction, *access.path)
                                   ? "insert_barriers"
                                   : "coherent_buffers,insert_barriers",
                        .is_promoted = is_promoted,
                        .divergent_region = uniform_block == access.block ? updates.region_of(module_, access)
                                            : uniform_block               ? uniform_block
                                                                          : access.function};
      last = context_.pending.add_place(access.function, *access.instruction, place, names[i]);
    }
    return last ? last + 1 - static_cast<Word>(names.size()) : 0;
  }

  static Id mixed(Builder& b, Id seed, Id word) {
    const Id product = b.binary(spv::OpIMul, b.binary(spv::OpBitwiseXor, seed, word), b.u32(kChecksumFactor));
    return b.binary(spv::OpBitwiseXor, product, b.binary(spv::OpShiftRightLogical, product, b.u32(15)));
  }

  // For a buffer it is a key, in which a hash stands for the descriptor or the address.
  static Id first_cell(Builder& b, const RacingAccess& access, uint32_t unit) {
    Id start = 0;
    if (access.descriptor) start = mixed(b, b.u32(0), mixed(b, b.u32(0), b.convert(b.uint_type(), access.descriptor)));
    if (access.address) {
      const Id halves = b.emit(spv::OpBitcast, b.vector_type(b.uint_type(), 2), {access.address});
      start = mixed(b, b.u32(b.type_of(access.address)), b.extract(halves, 0));
      start = mixed(b, start, b.extract(halves, 1));
    }
    const Id offset = access.offset.build(b, unit);
    return start ? b.binary(spv::OpIAdd, start, offset) : offset;
  }

  // Plus one. Zero unless the access has just one index into an array.
  static Id array_index(Builder& b, const RacingAccess& access) {
    Words indices;
    for (const Step* step = access.path->last; step; step = step->previous) {
      if (step->container.is_array()) indices.push_back(step->index);
    }
    if (access.descriptor) indices.pop_back();
    return indices.size() == 1 ? b.binary(spv::OpIAdd, b.convert(b.uint_type(), indices[0]), b.u32(1)) : b.u32(0);
  }

  // The finding is at the later of the two in the code, whichever ran first.
  void note_race(Builder& b, const RacingAccess& access, RaceCells& cells, Id stamp, Word first_place, Word number) {
    const auto pair = [&](Id upper, Id lower) {
      return b.binary(spv::OpBitwiseOr, b.binary(spv::OpShiftLeftLogical, upper, b.u32(16)), lower);
    };
    const Id here = b.u32(first_place + number);
    const Id there = b.binary(spv::OpIAdd, cells.access_number_in(b, stamp), b.u32(first_place));
    const Id is_swapped = b.compare(spv::OpUGreaterThan, there, here);
    const auto in_order = [&](Id own, Id other) {
      const Id swapped = pair(other, own);
      return b.select(is_swapped, swapped, pair(own, other));
    };
    const Id invocation = cells.build_invocation(b), invocations = in_order(invocation, cells.invocation_in(b, stamp));
    const Id places = in_order(here, there), has_race = b.compare(spv::OpINotEqual, stamp, b.u32(0));
    const Id flag = b.select(is_swapped, b.u32(SanitizerHit::kFoundAtOtherPlace), b.u32(0));
    context_.pending.note(b, access.function, has_race, places, {invocations, array_index(b, access), flag});
  }

  bool instrument(const Watched& watched) {
    const std::vector<RacingAccess>& accesses = watched.memory.accesses;
    for (const RacingAccess& access : accesses) {
      if (watched.given_cells == 0) {
        context_.pass.remarks.add(context_.shadow.why_no_room());
      } else if (watched.memory.scalars && watched.given_cells < watched.wanted_cells) {
        context_.pass.remarks.add(Remark::PartlyShadowed);
      } else if (access.scalars / watched.unit > kMostCellsPerAccess) {
        context_.pass.remarks.add(Remark::UnfollowedRace);
      }
    }
    const Word first_place = watched.given_cells != 0 ? add_places(watched.memory) : 0;
    if (!first_place) return false;

    std::map<std::pair<AccessKind, uint32_t>, Id> stampers;
    for (Word number = 0; number < accesses.size(); ++number) {
      const RacingAccess& access = accesses[number];
      Builder b{module_, before(*access.instruction)};
      Id& stamper = stampers[{access.kind, access.company}];
      if (!stamper) {
        stamper = context_.late_function(b.uint_type(), 2,
                                         [cells = watched.cells, kind = access.kind, company = access.company](
                                             Builder& body, const Function& function, WordSpan given) {
                                           return cells->build_stamp(body, function, given[0], given[1], kind, company);
                                         });
      }
      const Id first = first_cell(b, access, watched.unit), is_in_range = access.offset.build_in_range(b);
      Id stamp = 0;
      for (uint32_t part = 0; part < std::min(access.scalars / watched.unit, kMostCellsPerAccess); ++part) {
        Id cell = part ? b.binary(spv::OpIAdd, first, b.u32(part)) : first;
        if (is_in_range) cell = b.select(is_in_range, cell, b.u32(UINT32_MAX));
        const Id found = b.emit(spv::OpFunctionCall, b.uint_type(), {stamper, cell, b.u32(number)});
        stamp = stamp ? b.glsl(GLSLstd450UMax, b.uint_type(), {stamp, found}) : found;
      }
      note_race(b, access, *watched.cells, stamp, first_place, number);
    }
    return true;
  }

  SanitizerContext& context_;
  Module& module_;
  PointerPaths paths_{module_};
  BarrierCounts counts_;
};

}  // namespace

void check_races(SanitizerContext& context) { RaceDetector(context).run(); }

}  // namespace spvguard::checks
