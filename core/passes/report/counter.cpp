// Emits the atomics and stores that write a finding.
#include "core/passes/report/counter.h"

#include <spvguard/sites.h>

#include <cstddef>

#include "core/ir/memory_operands.h"

namespace spvguard {
namespace {

using View = DeviceWords::View;

constexpr Word kRecordWords = sizeof(FindingRecord) / sizeof(Word);

Id add_one(Builder& b, Id pointer) {
  return b.emit(spv::OpAtomicIAdd, b.uint_type(),
                {pointer, b.u32(buffer_scope(b.module())), b.u32(spv::MemorySemanticsMaskNone), b.u32(1)});
}

// `words` are the record's, up to its command.
void write_record(Builder& b, Words words, uint64_t state_block, HiddenState& state) {
  const Id ring = state.words.load_address(b, state_block + offsetof(StateHeader, ring));
  const Id number = add_one(b, DeviceWords::element(b, state.words.array_at(b, ring, View::Writable), b.u32(0)));

  const auto append = [&](Id vector) {
    for (Word part = 0; part < b.type_of(vector).components(); ++part) words.push_back(b.extract(vector, part));
  };
  append(state.command(b));
  append(state.invocation(b));
  words.push_back(b.load(state.call_path_variable()));
  append(state.resource(b));
  Id checksum = b.binary(spv::OpIAdd, number, b.u32(1));
  for (const Id word : words)
    checksum = b.binary(spv::OpIAdd, b.binary(spv::OpIMul, checksum, b.u32(kChecksumFactor)), word);
  words.push_back(checksum);

  constexpr Word kQuads = kRecordWords / 4, kQuadBytes = 4 * sizeof(Word);
  const Id quads = state.words.array_at(b, ring, View::WritableQuads);
  const Id place = b.binary(spv::OpBitwiseAnd, number, b.u32(FindingRing::kRecords - 1));
  const Id start = b.binary(spv::OpIMul, place, b.u32(kQuads));
  for (Word quad = 0; quad < kQuads; ++quad) {
    const Id at = b.binary(spv::OpIAdd, start, b.u32(offsetof(FindingRing, records) / kQuadBytes + quad));
    const Id value = b.construct(b.vector_type(b.uint_type(), 4), WordSpan(words).subspan(size_t{4} * quad, 4));
    b.store(DeviceWords::element(b, quads, at), value, {spv::MemoryAccessAlignedMask, kQuadBytes});
  }
}

}  // namespace

void define_counter(Module& module, Id function, const Options& options, uint64_t slots, HiddenState& state) {
  Declarations declare(module);
  const Type word = declare.uint_type();
  const Type signature =
      declare.function_type(declare.void_type(), {declare.bool_type(), word, word, word, word, word});
  const Function& counter = module.add_function(declare.void_type(), spv::FunctionControlMaskNone, signature, function);
  module.annotations().set_name(function, "spvguard_count_finding");

  Builder b{module, {counter.end}};
  const Id failed = b.emit(spv::OpFunctionParameter, b.bool_type(), {});
  Words parameters(5);
  for (Id& parameter : parameters) parameter = b.emit(spv::OpFunctionParameter, word, {});
  b.emit(spv::OpLabel, 0, {});
  b.emit_if(failed, [&] {
    const Id address = options.state_block ? state.words.load_address(b, slots) : DeviceWords::address(b, slots);
    const Id array = state.words.array_at(b, address, View::Writable);
    const auto field = [&](size_t offset) {
      return DeviceWords::element(
          b, array, b.binary(spv::OpIAdd, parameters[0], b.u32(static_cast<Word>(offset / sizeof(Word)))));
    };
    const Id earlier_hits = add_one(b, field(offsetof(FindingSlot, hits)));
    b.emit_if(b.compare(spv::OpIEqual, earlier_hits, b.u32(0)), [&] {
      if (options.state_block) {
        Words record{b.u32(static_cast<Word>(slots))};
        record.insert(record.end(), parameters.begin(), parameters.end());
        write_record(b, record, options.state_block, state);
      }
      const Id scope = b.u32(buffer_scope(module)), relaxed = b.u32(spv::MemorySemanticsMaskNone);
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, index_low)), scope, relaxed, parameters[1]});
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, index_high)), scope, relaxed, parameters[2]});
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, length)), scope, relaxed, parameters[3]});
      // Not a release: with one here, lavapipe 22 loses the shader's own writes. The host reads after a barrier.
      b.emit_void(spv::OpAtomicStore, {field(offsetof(FindingSlot, recorded)), scope, relaxed, parameters[4]});
    });
  });
  b.emit_void(spv::OpReturn, {});
}

}  // namespace spvguard
