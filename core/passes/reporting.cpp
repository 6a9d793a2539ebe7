// Builds the function that counts a finding, and the calls to it.
#include "core/passes/reporting.h"

#include <algorithm>
#include <cstddef>

#include "core/analysis/call_graph.h"
#include "core/analysis/source_lines.h"
#include "core/ir/memory_operands.h"

namespace spvguard {
namespace {

constexpr Word kSlotWords = sizeof(FindingSlot) / sizeof(Word);

// The high word of an integer that is extended by its signedness.
Id high_word(Builder& b, Id value) {
  const Type type = b.type_of(value);
  if (type.width() == 64) return b.convert(b.uint_type(), b.binary(spv::OpShiftRightLogical, value, b.u32(32)));
  return type.is_signed() ? b.emit(spv::OpShiftRightArithmetic, b.uint_type(), {value, b.u32(31)}) : b.u32(0);
}

}  // namespace

void Reporter::add_site(Site site, Id call) {
  module_.budget().spend(site.variable.size() + site.member.size());
  const bool is_of_an_index = site.kind == FindingKind::Bounds || site.kind == FindingKind::LoopLimit;
  if (!is_of_an_index) site.ordinal = ordinal_of(site.kind, site.axis);
  site.emitted_ordinal = is_of_an_index ? sites_at_offset_[site.offset]++ : site.ordinal;
  calls_.push_back(call);
  sites_.push_back(std::move(site));
}

// With a `choice`, the slot is that many places after the next free one.
Id Reporter::call_counter(Builder& b, Id failed, Id choice, Id index, Id length) {
  // The function's body comes last, when the slots' address is known and no pass is left to add checks to it.
  if (!counter_) counter_ = module_.new_id();
  const Type word = b.uint_type();
  Id recorded = b.u32(1);
  if (b.type_of(length).width() == 64) {
    recorded = b.binary(spv::OpBitwiseOr, b.binary(spv::OpShiftLeftLogical, high_word(b, length), recorded), recorded);
  }
  const auto slot_start = [&] {
    const Id first = b.u32(static_cast<Word>(sites_.size()) * kSlotWords);
    return choice ? b.binary(spv::OpIAdd, first, b.binary(spv::OpIMul, choice, b.u32(kSlotWords))) : first;
  };
  return b.emit(spv::OpFunctionCall, b.void_type(),
                {counter_, failed ? failed : b.boolean(true), slot_start(), b.convert(word, index), high_word(b, index),
                 b.convert(word, length), recorded});
}

void Reporter::count(Builder& b, Site site, Id failed, Id index, Id length) {
  site.signed_index = b.type_of(index).is_signed();
  add_site(std::move(site), call_counter(b, failed, 0, index, length));
}

void Reporter::count_one_of(Builder& b, std::vector<Site> sites, Id choice, Id index, Id length) {
  const Id call = call_counter(b, 0, choice, index, length);
  for (Site& site : sites) add_site(std::move(site), call);
}

// A pointer type for the slots, as a block of words.
Id Reporter::declare_slots() {
  module_.require_capability(spv::CapabilityPhysicalStorageBufferAddresses);
  module_.require_extension("SPV_KHR_physical_storage_buffer", spirv_version(1, 5));
  module_.memory_model().set_operand(0, spv::AddressingModelPhysicalStorageBuffer64);

  Declarations declare(module_);
  const Id words = declare.new_type(spv::OpTypeRuntimeArray, {declare.uint_type()});
  const Id block = declare.new_type(spv::OpTypeStruct, {words});
  module_.annotations().add(words, spv::DecorationArrayStride, {sizeof(Word)});
  module_.annotations().add(block, spv::DecorationBlock);
  module_.annotations().add_to_member(block, 0, spv::DecorationOffset, {0});
  return declare.pointer_type(spv::StorageClassPhysicalStorageBuffer, block);
}

// void count(bool failed, uint slot_start, uint index_low, uint index_high, uint length, uint recorded)
void Reporter::define_counter(uint64_t address) {
  const Id slots_type = declare_slots();
  Declarations declare(module_);
  const Type word = declare.uint_type();
  const Type signature =
      declare.function_type(declare.void_type(), {declare.bool_type(), word, word, word, word, word});
  const Function& function =
      module_.add_function(declare.void_type(), spv::FunctionControlMaskNone, signature, counter_);
  module_.annotations().set_name(counter_, "spvguard_count_finding");

  Builder b{module_, {function.end}};
  const Id failed = b.emit(spv::OpFunctionParameter, b.bool_type(), {});
  std::array<Id, 5> parameters{};
  for (Id& parameter : parameters) parameter = b.emit(spv::OpFunctionParameter, word, {});
  const Id slot_start = parameters[0];
  b.emit(spv::OpLabel, 0, {});
  b.emit_if(failed, [&] {
    // Two words make a pointer with no need for 64-bit integers.
    const Id halves = b.construct(b.vector_type(word, 2),
                                  {b.u32(static_cast<Word>(address)), b.u32(static_cast<Word>(address >> 32))});
    const Id slots = b.emit(spv::OpBitcast, slots_type, {halves});
    const auto field = [&](size_t offset) {
      return b.access_chain(
          slots, {b.u32(0), b.binary(spv::OpIAdd, slot_start, b.u32(static_cast<Word>(offset / sizeof(Word))))});
    };
    const Id scope = b.u32(buffer_scope(module_)), relaxed = b.u32(spv::MemorySemanticsMaskNone);
    const Id earlier_hits =
        b.emit(spv::OpAtomicIAdd, word, {field(offsetof(FindingSlot, hits)), scope, relaxed, b.u32(1)});
    b.emit_if(b.compare(spv::OpIEqual, earlier_hits, b.u32(0)), [&] {
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, index_low)), scope, relaxed, parameters[1]});
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, index_high)), scope, relaxed, parameters[2]});
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, length)), scope, relaxed, parameters[3]});
      // Not a release: with one here, lavapipe 22 loses the shader's own writes. The host reads after a barrier.
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, recorded)), scope, relaxed, parameters[4]});
    });
  });
  b.emit_void(spv::OpReturn, {});
}

void Reporter::locate_sites() {
  const CallGraph graph(module_);
  std::unordered_map<Id, std::vector<EntryPointName>> reached_by;
  for (const EntryPoint& entry_point : module_.entry_points()) {
    for (const Id function : graph.reached_from(entry_point.function())) {
      module_.budget().spend(sizeof(EntryPointName) + entry_point.name().size());
      reached_by[function].push_back({std::string(entry_point.name()), entry_point.stage()});
    }
  }
  std::unordered_map<Id, Id> function_of_call;
  for (const Function& function : module_.functions()) {
    for (const Instruction* call : graph[function.id()].calls) function_of_call[call->id()] = function.id();
  }
  for (size_t number = 0; number < sites_.size(); ++number) {
    Site& site = sites_[number];
    site.entry_points = reached_by[function_of_call[calls_[number]]];
    const SourceLine location = lines_->at(site.offset);
    for (const EntryPointName& each : site.entry_points) module_.budget().spend(sizeof each + each.name.size());
    module_.budget().spend(location.file.size());
    site.file = location.file;
    site.line = location.line;
  }
}

std::optional<std::vector<Site>> Reporter::finish(const SlotAllocator& allocate) {
  if (sites_.empty()) return sites_;
  const std::optional<uint64_t> address = allocate(static_cast<uint32_t>(sites_.size()));
  if (!address) return std::nullopt;
  define_counter(*address);
  locate_sites();
  return std::move(sites_);
}

}  // namespace spvguard
