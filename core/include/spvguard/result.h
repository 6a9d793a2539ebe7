// What a rewrite gives back.
#pragma once

#include <spvguard/places.h>
#include <spvguard/sites.h>
#include <spvguard/summary.h>
#include <spvguard/words.h>

#include <cstdint>
#include <string>
#include <vector>

namespace spvguard {

struct DescriptorBinding {
  uint32_t set = 0, binding = 0;
  bool operator==(const DescriptorBinding&) const = default;
};

struct Rewritten {
  std::string error;  // Why the module could not be read. If it is not empty, everything else is.
  Words words;        // Empty if the module needed nothing: use the input.
  Summary summary;

  // Runtime descriptor arrays that are indexed and had no count in the options. Rewriting the input again with their
  // counts guards them.
  std::vector<DescriptorBinding> missing_counts;

  std::vector<Site> sites;    // Site N counts in the Nth slot that `allocate_slots` gave.
  bool out_of_slots = false;  // `allocate_slots` had no room, so the output is guarded but reports nothing.

  // What the rewrite assumed about the pipeline. If that is untrue of one, rewrite the input again with other options.
  std::vector<DescriptorBinding> assumed_ranges;  // The buffers whose descriptors were assumed to have a range.
  // It took NonWritable off a buffer. See Options::keep_non_writable.
  bool removed_non_writable = false;

  // The SpecIds that proofs asked about, in ascending order. With Options::specialization, the output depends on these
  // and no others. Without it, this is empty unless knowing them might remove a check.
  std::vector<uint32_t> specialization_ids;
  // The bindings whose counts the output reads from their `descriptor_count_constant`. A pipeline must give each a
  // value of at least 1, or that array is not checked.
  std::vector<DescriptorBinding> count_constants;

  CallTable calls;
  // The shader's own push constants leave no room for those of Options::bound_state, so those checks always pass.
  bool lacks_command_constants = false;
  // With Options::check_descriptors or check_ranges: it has an access for them, which needs Options::bound_state.
  bool uses_descriptors = false;

  Places places;             // Empty unless the sanitizer has slots.
  std::vector<Site> loops;   // Those that write a Heartbeat.
  bool highlighted = false;  // With Options::highlight: it is a fragment shader, and has a colour of floats.

  bool ok() const { return error.empty(); }
  bool changed() const { return !words.empty(); }
};

}  // namespace spvguard
