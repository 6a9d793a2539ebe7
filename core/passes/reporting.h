// Counts failed checks on the GPU, in one FindingSlot a site, reached by device address.
#pragma once

#include <spvguard/sites.h>

#include <unordered_map>
#include <vector>

#include "core/analysis/source_lines.h"
#include "core/ir/builder.h"

namespace spvguard {

class Reporter {
 public:
  // Make it before any pass runs: it notes the source lines of the module as it was read.
  Reporter(Module& module, bool enabled) : module_(module) {
    if (enabled) lines_.emplace(module);
  }

  bool enabled() const { return lines_.has_value(); }

  // Builds code that counts a hit if `failed` is true, or always if it is zero. `index` is a 32- or 64-bit integer, as
  // is `length`. The site's offset is that of the instruction to blame; its emitted ordinal, entry points, file and
  // line are filled in here. Put this where a check has already failed: it is too slow for the path that passes.
  void count(Builder& b, Site site, Id failed, Id index, Id length);

  // Gets the sites their slots, and gives them back. Nothing if there were sites and no room for them.
  std::optional<std::vector<Site>> finish(const SlotAllocator& allocate);

 private:
  void define_counter(uint64_t address);
  Id declare_slots();
  void locate_sites();

  Module& module_;
  std::optional<SourceLines> lines_;
  std::vector<Site> sites_;
  Words calls_;  // The OpFunctionCall of each site.
  std::unordered_map<uint32_t, uint32_t> sites_at_offset_;
  Id counter_ = 0;
};

}  // namespace spvguard
