// Finds a minimal subset by repeated binary search.
#include "cli/bisect/search.h"

#include <numeric>

namespace spvguard::cli {

// Each round finds the shortest prefix of the items that cures, when added to the items already known to be needed. The
// last item of that prefix is needed too, and the items after it are not. The next round searches the items before it.
std::optional<Subset> find_minimal_subset(size_t count, const IsSufficient& cures, bool may_be_empty) {
  Subset needed;
  const auto cures_with_first = [&](size_t length) {
    Subset subset(length);
    std::iota(subset.begin(), subset.end(), size_t{0});
    subset.insert(subset.end(), needed.begin(), needed.end());
    return cures(subset);
  };
  for (size_t low = may_be_empty ? 0 : 1, high = count; low <= high; low = 1, --high) {
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (cures_with_first(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    // This repeats an earlier call, unless every call of the binary search returned false.
    if (!cures_with_first(high)) return std::nullopt;
    if (high == 0) return needed;
    needed.insert(needed.begin(), high - 1);
    if (cures_with_first(0)) return needed;
  }
  return std::nullopt;
}

}  // namespace spvguard::cli
