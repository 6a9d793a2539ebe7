// The search that `spvguard bisect` uses, first on a list of settings and then on a list of shaders.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace spvguard::cli {

// Indices, in ascending order.
using Subset = std::vector<size_t>;

// Whether a subset of the items cures the program. It may be asked about one subset twice, so it should cache.
using IsSufficient = std::function<bool(const Subset&)>;

// Finds a subset of `count` items that cures, and from which no item can be removed. It assumes that all the items
// together cure, and that adding an item never undoes a cure. Each item of the result costs about log2(count) + 1
// calls.
//
// The result is always a subset that `cures` was called with. Returns nothing if the answers break the assumptions.
std::optional<Subset> find_minimal_subset(size_t count, const IsSufficient& cures, bool may_be_empty);

}  // namespace spvguard::cli
