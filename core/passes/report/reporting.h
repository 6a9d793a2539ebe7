// Makes a shader count its failed checks on the GPU. Each check, or site, has one FindingSlot in a buffer that the
// shader reaches by device address.
//
//     if (i < n) a[i] = x;    becomes    if (i < n) a[i] = x; else spvguard_count_finding(slot, i, n);
#pragma once

#include <spvguard/result.h>

#include <unordered_map>
#include <vector>

#include "core/analysis/source_text.h"
#include "core/passes/hidden_state.h"
#include "core/passes/report/call_paths.h"
#include "core/passes/report/pending_findings.h"

namespace spvguard {

class Reporter {
 public:
  // Make it before any pass runs: it notes the source lines of the module as it was read.
  Reporter(Module& module, const Options& options, HiddenState& state, bool enabled)
      : module_(module), options_(options), state_(state), enabled_(enabled), pending_(module, options, state) {
    if (enabled || options.sanitizer.heartbeat) lines_.emplace(module);
  }

  bool enabled() const { return enabled_; }

  // Where the sanitizer puts its findings.
  PendingFindings& pending() { return pending_; }

  // Gives each site its file, line and source text.
  void find_lines(std::span<Site> sites);

  // Builds code that counts a hit if the condition `failed` is true. With an id of zero, it always counts. `index` and
  // `length` are 32- or 64-bit integers. The caller sets the site's offset, and this fills in its emitted ordinal,
  // entry points, file and line. The code is slow, so put it where some check has already failed.
  void count(Builder& b, Site site, Id failed, Id index, Id length);

  // Builds code that always counts a hit, at the site that the 32-bit integer `choice` picks. That is less code than a
  // `count` for each. The caller also says of each site whether its index is signed, and gives the emitted ordinal of
  // one that checks an index.
  void count_one_of(Builder& b, std::vector<Site> sites, Id choice, Id index, Id length);

  // Allocates the slots, defines the counting function, and gives the result its sites and calls. Returns false if
  // there was no room for the slots.
  bool finish(Rewritten& result);

 private:
  void add_site(Site site, Id call);
  Id call_counter(Builder& b, Id failed, Id choice, Id index, Id length);
  Id is_of_null_descriptor(Builder& b, const Site& site, Id length);
  void locate_sites(const CallGraph& graph, Rewritten& result);
  void locate_places(const CallPaths& paths, Rewritten& result);
  SourceText& source_text();

  Module& module_;
  const Options& options_;
  HiddenState& state_;
  const bool enabled_;
  PendingFindings pending_;
  std::optional<SourceLines> lines_;
  std::optional<SourceText> text_;
  std::vector<Site> sites_;
  Words calls_;  // The OpFunctionCall of each site.
  std::unordered_map<uint32_t, uint32_t> sites_at_offset_;
  Id counter_ = 0;
};

}  // namespace spvguard
