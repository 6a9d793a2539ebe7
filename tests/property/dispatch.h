// Runs one module on many inputs, with one pipeline.
#pragma once

#include <spvguard/result.h>
#include <spvguard/sites.h>

#include <functional>
#include <vector>

#include "tests/property/model.h"

namespace spvguard::property {

// Asks the device in a process of its own, so that this one loads no driver.
Abilities device_abilities();

struct Dispatched {
  std::vector<Buffers> buffers;  // For each input.
  std::vector<FindingSlot> slots;
};

// It gets the means to place finding slots on the device. The result always has words.
using ModuleMaker = std::function<Rewritten(const SlotAllocator&)>;

// There is at least one input.
Dispatched dispatch(const Program& program, const std::vector<const Input*>& inputs, const ModuleMaker& make_module);

}  // namespace spvguard::property
