// What every pass is given: the module, the options, and the result to fill in.
#pragma once

#include <spvguard/options.h>
#include <spvguard/result.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/builder.h"
#include "core/passes/remarks.h"
#include "core/passes/report/reporting.h"

namespace spvguard {

struct PassContext {
  Module& module;
  const Options& options;
  Rewritten& result;
  HiddenState& state;
  Reporter reporter;
  Remarks remarks;

  // Set before the bounds pass, if the accesses through device addresses will be checked after it.
  struct AddressChecks {
    uint64_t table = 0;       // Zero if there are none.
    bool stop = false;        // A failed check stops the access, so an unsized array needs no other.
    bool catch_null = false;  // They cover every use of an address, so an address may be replaced by null.
  } addresses;

  // What the checks of descriptors leave for the passes after them.
  struct DescriptorChecks {
    Id lookup = 0;                            // The function that they call. Zero if there are none.
    std::unordered_set<Id> bounded_indices;   // Indices of descriptors that need no other check.
    std::unordered_map<Id, Id> bound_ranges;  // By pointer: its buffer's BoundDescriptor::range_or_sampler.
  } descriptors;

  // Whether the device has the feature. If so, the summary will say that the output needs it.
  bool use_feature(Feature feature) {
    if (options.features.has(feature)) result.summary.features.add(feature);
    return options.features.has(feature);
  }

  // A fix calls these to say how many places it rewrote, and why it left alone something that it is meant to fix.
  void count_changes(size_t places = 1) { result.summary.fixes.back().changes += static_cast<uint32_t>(places); }
  void skip(std::string why) { result.summary.fixes.back().skipped_why = std::move(why); }
};

}  // namespace spvguard
