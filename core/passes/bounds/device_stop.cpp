// Finds the small terms of an index that the device will check.
#include "core/passes/bounds/device_stop.h"

namespace spvguard::bounds {
namespace {

// How far the indices that share a cap may be from it. Their offsets can wrap only in a buffer whose range is within
// about twice this of 4 GiB.
constexpr uint64_t kWindowBytes = 1024;
constexpr int kMaxCopies = 8;

// Looks through copies, casts, and loads of a variable whose value is known.
const Instruction& look_through_copies(const Module& module, const ValueNumbering& values, Id id) {
  for (int hops = 0; hops < kMaxCopies; ++hops) {
    const Instruction& definition = module.definition(id);
    const ValueNumbering::Store* store = definition.is(spv::OpLoad) ? values.state_read_by(definition).store : nullptr;
    const bool copies =
        definition.is(spv::OpBitcast, spv::OpCopyObject) && is_int32(module.type_of(definition.operand(0)));
    if (!store && !copies) break;
    id = store ? store->value : definition.operand(0);
  }
  return module.definition(id);
}

}  // namespace

void split_index(const Module& module, IntegerRanges& ranges, Id index, uint64_t stride, DeviceStop& stop) {
  ValueNumbering& values = ranges.values();
  stop.window = static_cast<Word>(std::max<uint64_t>(kWindowBytes / stride, 1));
  stop.base = index;
  int64_t room = stop.window;
  for (Id& term : stop.terms) {
    const Instruction& sum = look_through_copies(module, values, stop.base);
    if (!sum.is(spv::OpIAdd)) break;
    const auto reach_of = [&](size_t operand) {
      const Range range = ranges.range_of(sum.operand(operand), values.block_of(sum.id())).as_signed();
      return std::max(-range.low, range.high);
    };
    const std::array reach{reach_of(0), reach_of(1)};
    const size_t smaller = reach[0] < reach[1] ? 0 : 1;
    if (reach[smaller] > room) break;
    room -= reach[smaller];
    term = sum.operand(smaller);
    stop.base = sum.operand(1 - smaller);
  }
  stop.base_number = values.number(stop.base);
}

}  // namespace spvguard::bounds
