// Adds summaries together, and describes one in a line.
#include <spvguard/summary.h>

#include <algorithm>

namespace spvguard {
namespace {

void merge(std::vector<Tally>& into, const std::vector<Tally>& from) {
  for (const Tally& tally : from) {
    const auto known = std::ranges::find(into, tally.id, &Tally::id);
    if (known == into.end()) {
      into.push_back(tally);
    } else {
      known->count += tally.count;
    }
  }
}

std::string in_brackets(const std::vector<Tally>& tallies) {
  std::string text;
  for (const Tally& tally : tallies)
    text += (text.empty() ? " (" : "; ") + std::to_string(tally.count) + ": " + tally.text;
  return text.empty() ? text : text + ")";
}

}  // namespace

uint32_t Summary::unprotected() const {
  uint32_t total = 0;
  for (const Tally& reason : reasons) total += reason.count;
  return total;
}

Summary& Summary::operator+=(const Summary& other) {
  proven += other.proven;
  constant += other.constant;
  guarded += other.guarded;
  by_device += other.by_device;
  addresses += other.addresses;
  descriptors += other.descriptors;
  left_to_driver += other.left_to_driver;
  promoted += other.promoted;
  merge(reasons, other.reasons);
  merge(notes, other.notes);
  for (const FixOutcome& outcome : other.fixes) {
    const auto known = std::ranges::find(fixes, outcome.fix, &FixOutcome::fix);
    if (known == fixes.end()) {
      fixes.push_back(outcome);
    } else {
      known->changes += outcome.changes;
      if (known->skipped_why.empty()) known->skipped_why = outcome.skipped_why;
    }
  }
  features.add(other.features);
  return *this;
}

std::string describe(const Summary& summary) {
  std::vector<Tally> notes = summary.notes;
  if (summary.by_device) notes.insert(notes.begin(), {"", "by the device's robustness", summary.by_device});
  std::string text = std::to_string(summary.proven) + " proven, " + std::to_string(summary.guarded) + " guarded" +
                     in_brackets(notes) + ", " + std::to_string(summary.promoted) + " promoted, ";
  if (summary.left_to_driver) text += std::to_string(summary.left_to_driver) + " left to the driver, ";
  text += std::to_string(summary.unprotected()) + " unprotected" + in_brackets(summary.reasons);
  if (summary.addresses) text += ", " + std::to_string(summary.addresses) + " with their address checked";
  if (summary.descriptors) text += ", " + std::to_string(summary.descriptors) + " with their descriptor checked";
  for (const FixOutcome& outcome : summary.fixes) {
    if (outcome.changes) text += ", " + std::to_string(outcome.changes) + " changed by " + outcome.fix;
    if (!outcome.skipped_why.empty()) text += ", " + outcome.fix + " skipped: " + outcome.skipped_why;
  }
  return text;
}

}  // namespace spvguard
