// Keeps the table of places, and defines the function that moves an invocation's notes to the shader's slots.
#include "core/passes/report/pending_findings.h"

#include <cstddef>

#include "core/ir/memory_operands.h"
#include "core/passes/report/counter.h"

namespace spvguard {

uint32_t PendingFindings::add_text(std::string_view text) {
  module_.budget().spend(text.size());
  const auto known = text_numbers_.find(text);
  if (known != text_numbers_.end()) return known->second;
  places_.texts.emplace_back(text);
  return text_numbers_[std::string(text)] = static_cast<uint32_t>(places_.texts.size() - 1);
}

Word PendingFindings::add_place(Id function, const Instruction& at, Place place, const Site& names) {
  if (places_.all.empty()) places_.all.push_back({.variable = add_text("")});
  has_too_many_places_ = places_.all.size() > kMaxPlaces;
  if (has_too_many_places_) return 0;
  place.offset = at.offset();
  place.function = function;
  place.variable = add_text(names.variable);
  place.member = add_text(names.member);
  place.set = names.set;
  place.binding = names.binding;
  places_.all.push_back(place);
  return static_cast<Word>(places_.all.size() - 1);
}

void PendingFindings::note(Builder& b, Id function, Id failed, Id places, Operands values) {
  if (notes_ < kVariables) pending_.push_back({state_.add_variable(4), state_.add_variable(1)});
  const Pending& pending = pending_[notes_++ % kVariables];
  functions_.insert(function);

  Words words{places};
  words.insert(words.end(), values.begin(), values.end());
  words.resize(4, b.u32(0));
  const Id old = b.load(pending.note);
  const Id is_new = b.logical_and(failed, b.compare(spv::OpIEqual, b.extract(old, 0), b.u32(0)));
  b.store(pending.note, b.select(is_new, b.construct(b.type_of(old), words), old));
  if (!options_.state_block) return;
  const Id path = b.load(state_.call_path_variable());
  b.store(pending.call_path, b.select(is_new, path, b.load(pending.call_path)));
}

uint32_t PendingFindings::slot_count() const {
  return notes_ == 0 ? 0 : std::min(kSanitizerSlots, static_cast<uint32_t>(places_.all.size()));
}

// The slots are a hash table, keyed by the first of the two places. Gives the word at which the slot starts.
Id PendingFindings::take_slot(Builder& b, const Function& flush, Id places, uint64_t slots) {
  constexpr Word kSlotWords = sizeof(FindingSlot) / sizeof(Word),
                 kKey = offsetof(FindingSlot, index_low) / sizeof(Word);
  const Id array = state_.words.array_at(b, address_of_slots(b, options_, slots, state_), DeviceWords::View::Writable);
  const auto key_of = [&](Id word) { return b.binary(spv::OpShiftRightLogical, word, b.u32(16)); };
  const Id key = key_of(places), tries = b.local_variable(flush, b.uint_type());
  b.store(tries, b.u32(0));
  Id start = 0;
  b.repeat_until([&] {
    const Id tried = b.binary(spv::OpIAdd, b.load(tries), b.u32(1));
    b.store(tries, tried);
    const Id number = b.binary(spv::OpUMod, b.binary(spv::OpIAdd, key, tried), b.u32(slot_count()));
    start = b.binary(spv::OpIMul, b.binary(spv::OpIAdd, number, b.u32(places_.first_slot)), b.u32(kSlotWords));
    const Id pointer = DeviceWords::element(b, array, b.binary(spv::OpIAdd, start, b.u32(kKey)));
    const Id owner = b.emit(spv::OpAtomicCompareExchange, b.uint_type(),
                            {pointer, b.u32(buffer_scope(module_)), b.u32(0), b.u32(0), places, b.u32(0)});
    const Id was_free = b.compare(spv::OpIEqual, owner, b.u32(0));
    const Id is_own = b.logical_or(was_free, b.compare(spv::OpIEqual, key_of(owner), key));
    return b.logical_or(is_own, b.compare(spv::OpIEqual, tried, b.u32(slot_count())));
  });
  return start;
}

Id PendingFindings::define_flush(const Function& flush, Id counter, uint64_t slots) {
  Builder b{module_, {flush.end}};
  b.emit(spv::OpLabel, 0, {});
  const auto has_any = [&] {
    Id all = b.u32(0);
    for (const Pending& each : pending_) all = b.binary(spv::OpBitwiseOr, all, b.extract(b.load(each.note), 0));
    return b.compare(spv::OpINotEqual, all, b.u32(0));
  };
  Id call = 0;
  const auto count_first = [&] {
    const Id note = b.load(pending_.front().note), places = b.extract(note, 0);
    if (options_.state_block) b.store(state_.call_path_variable(), b.load(pending_.front().call_path));
    for (size_t i = 1; i < pending_.size(); ++i) {
      b.store(pending_[i - 1].note, b.load(pending_[i].note));
      b.store(pending_[i - 1].call_path, b.load(pending_[i].call_path));
    }
    b.store(pending_.back().note, b.null(b.type_of(note)));
    b.emit_if(b.compare(spv::OpINotEqual, places, b.u32(0)), [&] {
      const Id start = take_slot(b, flush, places, slots);
      call = b.emit(spv::OpFunctionCall, b.void_type(),
                    {counter, b.boolean(true), start, places, b.extract(note, 1), b.extract(note, 2),
                     b.binary(spv::OpBitwiseOr, b.extract(note, 3), b.u32(1))});
    });
    return b.unary(spv::OpLogicalNot, has_any());
  };
  b.emit_if(has_any(), [&] { b.repeat_until(count_first); });
  b.emit_void(spv::OpReturn, {});
  return call;
}

Id PendingFindings::count_at_exits(Id counter, uint64_t slots, uint32_t first_slot) {
  places_.first_slot = first_slot;
  // A demoted invocation goes on, but can write nothing more.
  Instructions exits = module_.find({spv::OpKill, spv::OpTerminateInvocation, spv::OpDemoteToHelperInvocation,
                                     spv::OpIgnoreIntersectionKHR, spv::OpTerminateRayKHR, spv::OpIgnoreIntersectionNV,
                                     spv::OpTerminateRayNV, spv::OpEmitMeshTasksEXT});
  for (Instruction& instruction : early_counts_) exits.emplace_back(instruction.next());
  std::unordered_set<Id> entries;
  for (const EntryPoint& entry_point : module_.entry_points()) {
    if (!entries.insert(entry_point.function()).second) continue;
    for (Instruction& instruction : module_.function(entry_point.function()).body()) {
      if (instruction.is(spv::OpReturn)) exits.emplace_back(instruction);
    }
  }
  Declarations declare(module_);
  const Function& flush = module_.add_function(declare.void_type(), spv::FunctionControlMaskNone,
                                               declare.function_type(declare.void_type(), {}));
  module_.annotations().set_name(flush.id(), "spvguard_count_pending");
  for (Instruction& exit : exits)
    Builder{module_, before(exit)}.emit(spv::OpFunctionCall, declare.void_type(), {flush.id()});
  return define_flush(flush, counter, slots);
}

}  // namespace spvguard
