// Counts the unchecked accesses and shaders in the layer's status file, by reason.
#include "cli/run/unchecked.h"

#include <algorithm>
#include <map>

#include "cli/common/console.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using State = ShaderCoverage::State;

std::string accesses(uint64_t count, const std::string& adjective = "") {
  return std::to_string(count) + ' ' + adjective + (count == 1 ? "access" : "accesses");
}

std::pair<State, uint32_t> how_unchecked(const ShaderCoverage& coverage) {
  return {coverage.state, Summary{.reasons = coverage.unprotected}.unprotected()};
}

// One shader may be rewritten several times, for different pipelines, devices or processes. Count it once, by the
// version that had the least checking.
std::vector<ShaderCoverage> worst_version_of_each(const std::vector<ShaderCoverage>& versions) {
  std::map<uint64_t, const ShaderCoverage*> worst;
  for (const ShaderCoverage& version : versions) {
    const ShaderCoverage*& known = worst[version.shader];
    if (known == nullptr || how_unchecked(*known) < how_unchecked(version)) known = &version;
  }
  std::vector<ShaderCoverage> shaders;
  shaders.reserve(worst.size());
  for (const auto& [hash, version] : worst) shaders.push_back(*version);
  return shaders;
}

std::string why_nothing_was_checked(const RunStatus& status) {
  const auto any = [&](State state) { return std::ranges::count(status.shaders, state, &ShaderCoverage::state) != 0; };
  if (any(State::Checked)) return {};
  std::vector<std::string_view> causes;
  if (status.bounds_off || any(State::BoundsOff)) causes.emplace_back("bounds checks are off");
  if (status.all_left_out || any(State::LeftOut)) causes.emplace_back("only or skip left the shaders out");
  return join(causes, ", and ");
}

}  // namespace

Unchecked unchecked_in(const RunStatus& status) {
  struct Count {
    std::string text;
    uint64_t accesses = 0, shaders = 0;
  };
  std::map<std::string, Count> by_reason;
  std::map<State, uint64_t> by_state;
  uint64_t covered = 0, unprotected = 0;
  for (const ShaderCoverage& shader : worst_version_of_each(status.shaders)) {
    ++by_state[shader.state];
    covered += shader.covered;
    for (const Tally& reason : shader.unprotected) {
      Count& count = by_reason[reason.id];
      count = {reason.text, count.accesses + reason.count, count.shaders + 1};
      unprotected += reason.count;
    }
  }

  Unchecked unchecked{.why_nothing_checked = why_nothing_was_checked(status)};
  unchecked.covered =
      accesses(covered) + " in " + pluralize(by_state[State::Checked] + by_state[State::BoundsOff], "shader");
  for (const auto& [id, count] : by_reason) {
    unchecked.reasons.push_back({id, accesses(count.accesses, "unprotected ") + " in " +
                                         pluralize(count.shaders, "shader") + ": " + count.text});
  }
  const uint64_t left_out = by_state[State::LeftOut], not_rewritten = by_state[State::NotRewritten];
  if (left_out != 0)
    unchecked.reasons.push_back({"left_out", pluralize(left_out, "shader") + " left out by only or skip"});
  if (not_rewritten != 0) {
    unchecked.reasons.push_back({"not_rewritten", pluralize(not_rewritten, "shader") + " that could not be rewritten"});
  }
  std::vector<std::string> totals;
  if (unprotected != 0) totals.push_back(accesses(unprotected, "unprotected "));
  if (left_out + not_rewritten != 0) totals.push_back(pluralize(left_out + not_rewritten, "whole shader"));
  unchecked.total = join(totals, " and ");
  return unchecked;
}

}  // namespace spvguard::cli
