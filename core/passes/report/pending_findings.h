// Lets the sanitizer note a finding in a few private words, and counts the notes when the invocation ends.
//
//     if (failed) count(...);    becomes    pending = failed && pending.x == 0 ? note : pending;  ...  flush(); return;
//
// A driver inlines the code that counts, and the sanitizer has too many checks for that. A note needs no branch, so it
// can also stand next to a derivative or a barrier.
#pragma once

#include <spvguard/places.h>

#include <array>
#include <map>
#include <unordered_set>

#include "core/passes/hidden_state.h"

namespace spvguard {

class PendingFindings {
 public:
  PendingFindings(Module& module, const Options& options, HiddenState& state)
      : module_(module), options_(options), state_(state) {}

  // Gives the place's number, or zero if there are too many. `names` has its variable and binding.
  Word add_place(Id function, const Instruction& at, Place place, const Site& names = {});
  bool has_too_many_places() const { return has_too_many_places_; }

  // `places` has a place's number in its upper half, which must not be zero, and another's in its lower. `values` are
  // up to three words, as in SanitizerHit.
  void note(Builder& b, Id function, Id failed, Id places, Operands values = {});
  // Also counts the notes after this instruction, for an invocation that may never get to its end.
  void count_after(Instruction& instruction) { early_counts_.emplace_back(instruction); }

  // --- For the Reporter

  uint32_t slot_count() const;
  // The functions that have a note.
  const std::unordered_set<Id>& functions() const { return functions_; }
  // Adds the code that counts the notes, in the slots from `first_slot` on. Gives its call of `counter`.
  Id count_at_exits(Id counter, uint64_t slots, uint32_t first_slot);

  // Until they are taken, Place::function is the function's id.
  std::span<Place> places() { return places_.all; }
  uint32_t add_text(std::string_view text);
  Places take_places() { return std::move(places_); }

 private:
  // The notes take turns at these. One that finds its variable taken is lost, unless another invocation makes it.
  static constexpr size_t kVariables = 8;

  struct Pending {
    Id note, call_path;
  };

  Id take_slot(Builder& b, const Function& flush, Id places, uint64_t slots);
  Id define_flush(const Function& flush, Id counter, uint64_t slots);

  Module& module_;
  const Options& options_;
  HiddenState& state_;
  Places places_;
  std::map<std::string, uint32_t, std::less<>> text_numbers_;
  std::vector<Pending> pending_;
  Instructions early_counts_;
  std::unordered_set<Id> functions_;
  size_t notes_ = 0;
  bool has_too_many_places_ = false;
};

}  // namespace spvguard
