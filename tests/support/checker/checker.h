// Finds what a rewrite lost that the validator does not notice. It shares no code with the core.
#pragma once

#include <spvguard/rewrite.h>

#include <string>
#include <vector>

namespace spvguard::test {

struct Loss {
  // non_uniform, volatile, coherent, exact, capability, extension, version, feature, built_in or stage.
  std::string kind;
  std::string text;
};
using Losses = std::vector<Loss>;

// `granted` is the rewrite's Summary::features. Throws if SPIRV-Tools cannot parse one of the modules.
Losses find_losses(WordSpan input, WordSpan output, const Options& options, FeatureSet granted);

// One line for each loss. Ids are numbers, as `spirv-dis --raw-id` shows them.
std::string describe(const Losses& losses);

// What the validator and the checker hold against the rewrite of a valid module. Empty if nothing.
std::string rewrite_error(WordSpan input, const Options& options, const Rewritten& result);

}  // namespace spvguard::test
