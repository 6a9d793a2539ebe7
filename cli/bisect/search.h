// The search behind `spvguard bisect`, apart from what is searched.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace spvguard::cli {

// Indices, in ascending order.
using Subset = std::vector<size_t>;

// Whether a subset is enough. It may be asked the same thing twice, so it should remember what is costly.
using IsSufficient = std::function<bool(const Subset&)>;

// Finds a subset of `count` items that cures and that has no item to spare, given that all of them together cure and
// that adding an item never spoils a cure. Each item of the result costs about log2(count) + 1 questions.
//
// The result has been asked about. Gives nothing if the answers show that what was given is not so.
std::optional<Subset> find_minimal_subset(size_t count, const IsSufficient& cures, bool may_be_empty);

}  // namespace spvguard::cli
