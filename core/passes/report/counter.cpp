// Emits the atomics and stores that write a finding.
#include "core/passes/report/counter.h"

#include <spvguard/sites.h>

#include <array>
#include <cstddef>
#include <unordered_map>

#include "core/ir/memory_operands.h"

namespace spvguard {
namespace {

using View = DeviceWords::View;

constexpr Word kRecordWords = sizeof(FindingRecord) / sizeof(Word);

// The words of a slot that its first hit writes, in the order of the counter's parameters. `recorded` must be the last.
constexpr std::array<Word, 4> kFirstHitWords{
    offsetof(FindingSlot, index_low) / sizeof(Word), offsetof(FindingSlot, index_high) / sizeof(Word),
    offsetof(FindingSlot, length) / sizeof(Word), offsetof(FindingSlot, recorded) / sizeof(Word)};

// A device address as two words, and a number of words from there.
struct DeviceWord {
  Id address, word;
};

class CounterBody {
 public:
  CounterBody(Builder& b, const Function& counter, const Options& options, HiddenState& state)
      : b_(b), counter_(counter), options_(options), state_(state) {}

  // `values` go to kFirstHitWords.
  void count(uint64_t slots, Id slot_start, WordSpan values, bool is_compact) {
    const DeviceWord slot{address_of_slots(b_, options_, slots, state_), slot_start};
    b_.emit_if(b_.compare(spv::OpIEqual, add_one(slot), b_.u32(0)), [&] {
      if (options_.state_block) {
        const Id ring = state_.words.load_address(b_, options_.state_block + offsetof(StateHeader, ring));
        const Id number = add_one({ring, b_.u32(0)});
        const Id index = b_.binary(spv::OpBitwiseAnd, number, b_.u32(FindingRing::kRecords - 1));
        const DeviceWord record = further({ring, b_.binary(spv::OpIMul, index, b_.u32(kRecordWords))},
                                          offsetof(FindingRing, records) / sizeof(Word));
        const Words words = record_words(static_cast<Word>(slots), slot_start, values);
        const Id checksum = b_.binary(spv::OpIAdd, number, b_.u32(1));
        if (is_compact) return write_in_a_loop(record, words, checksum, slot, values);
        write_record(record, words, checksum);
      }
      for (size_t i = 0; i < values.size(); ++i) store(further(slot, kFirstHitWords[i]), values[i]);
    });
  }

 private:
  DeviceWord further(DeviceWord place, Word words) {
    return {place.address, b_.binary(spv::OpIAdd, place.word, b_.u32(words))};
  }

  Id pointer(DeviceWord place) {
    return DeviceWords::element(b_, state_.words.array_at(b_, place.address, View::Writable), place.word);
  }

  Id add_one(DeviceWord place) {
    return b_.emit(spv::OpAtomicIAdd, b_.uint_type(),
                   {pointer(place), b_.u32(buffer_scope(b_.module())), b_.u32(0), b_.u32(1)});
  }

  // Not a release: with one here, lavapipe 22 loses the shader's own writes. The host reads after a barrier.
  void store(DeviceWord place, Id value) {
    b_.emit_void(spv::OpAtomicStore, {pointer(place), b_.u32(buffer_scope(b_.module())), b_.u32(0), value});
  }

  Id add_to_checksum(Id checksum, Id word) {
    return b_.binary(spv::OpIAdd, b_.binary(spv::OpIMul, checksum, b_.u32(kChecksumFactor)), word);
  }

  // All but the checksum.
  Words record_words(Word shader, Id slot_start, WordSpan values) {
    Words words{b_.u32(shader), slot_start};
    words.insert(words.end(), values.begin(), values.end());
    const auto append = [&](Id vector) {
      for (Word part = 0; part < b_.type_of(vector).components(); ++part) words.push_back(b_.extract(vector, part));
    };
    append(state_.command(b_));
    append(state_.invocation(b_));
    words.push_back(b_.load(state_.call_path_variable()));
    append(state_.resource(b_));
    return words;
  }

  void write_record(DeviceWord record, Words words, Id checksum) {
    for (const Id word : words) checksum = add_to_checksum(checksum, word);
    words.push_back(checksum);
    for (Word i = 0; i < kRecordWords; ++i) store(further(record, i), words[i]);
  }

  void write_in_a_loop(DeviceWord record, Words words, Id first_checksum, DeviceWord slot, WordSpan values) {
    const Id checksum = b_.local_variable(counter_, b_.uint_type());
    b_.store(checksum, first_checksum);
    const auto write_word = [&](Id step) {
      const auto at = [&](size_t number, Id then, Id otherwise) {
        return b_.select(b_.compare(spv::OpIEqual, step, b_.u32(static_cast<Word>(number))), then, otherwise);
      };
      const Id sum = b_.load(checksum);
      Id value = sum, slot_word = b_.u32(0);
      for (size_t i = 0; i < words.size(); ++i) value = at(i, words[i], value);
      b_.store(checksum, add_to_checksum(sum, value));
      for (size_t i = 0; i < values.size(); ++i) {
        value = at(kRecordWords + i, values[i], value);
        slot_word = at(kRecordWords + i, b_.u32(kFirstHitWords[i]), slot_word);
      }
      const Id is_record = b_.compare(spv::OpULessThan, step, b_.u32(kRecordWords));
      const Id in_record = b_.binary(spv::OpIAdd, record.word, step);
      const Id in_slot = b_.binary(spv::OpIAdd, slot.word, slot_word);
      store({b_.select(is_record, record.address, slot.address), b_.select(is_record, in_record, in_slot)}, value);
    };
    b_.loop(b_.u32(0), b_.u32(kRecordWords + kFirstHitWords.size()), b_.u32(1), write_word,
            spv::LoopControlDontUnrollMask);
  }

  Builder& b_;
  const Function& counter_;
  const Options& options_;
  HiddenState& state_;
};

// Drivers inline the counter at every call, and LLVM takes quadratic time in the number of stores. A loop has only one.
// But compilers take a loop to be hot, and give it the registers that the shader's own code needs.
bool has_many_copies(const CallGraph& graph, Id counter) {
  constexpr uint32_t kMany = 12;
  std::unordered_map<Id, uint32_t> copies_in{{counter, 1}};
  for (const Id function : graph.callees_first()) {
    uint32_t& copies = copies_in[function];
    for (const Instruction* call : graph[function].calls) {
      copies += copies_in[call->operand(0)];
      if (copies >= kMany) return true;
    }
  }
  return false;
}

}  // namespace

Id address_of_slots(Builder& b, const Options& options, uint64_t slots, HiddenState& state) {
  return options.state_block ? state.words.load_address(b, slots) : DeviceWords::address(b, slots);
}

void define_counter(Module& module, const CallGraph& graph, Id function, const Options& options, uint64_t slots,
                    HiddenState& state) {
  Declarations declare(module);
  const Type word = declare.uint_type();
  const Type signature =
      declare.function_type(declare.void_type(), {declare.bool_type(), word, word, word, word, word});
  const Function& counter = module.add_function(declare.void_type(), spv::FunctionControlMaskNone, signature, function);
  module.annotations().set_name(function, "spvguard_count_finding");

  const bool is_compact = options.state_block && !options.loops_share_a_limit && has_many_copies(graph, function);
  Builder b{module, {counter.end}};
  const Id failed = b.emit(spv::OpFunctionParameter, b.bool_type(), {});
  const Id slot_start = b.emit(spv::OpFunctionParameter, word, {});
  Words values(kFirstHitWords.size());
  for (Id& value : values) value = b.emit(spv::OpFunctionParameter, word, {});
  b.emit(spv::OpLabel, 0, {});
  b.emit_if(failed, [&] { CounterBody(b, counter, options, state).count(slots, slot_start, values, is_compact); });
  b.emit_void(spv::OpReturn, {});
}

}  // namespace spvguard
