// Walks a type depth first, without recursion.
#include "core/analysis/type_contains.h"

#include <vector>

namespace spvguard {

bool TypeContains::operator()(Type type) {
  if (const auto known = answers_.find(type); known != answers_.end()) return known->second;
  // The types being searched, outermost first, each with the number of its parts that have been visited.
  std::vector<std::pair<Type, size_t>> open{{type, 0}};
  bool found = test_(type);
  while (!found && !open.empty()) {
    auto& [whole, done] = open.back();
    const bool has_element = whole.is_array() || whole.is(spv::OpTypeMatrix, spv::OpTypeVector);
    if (done == (whole.is_struct() ? whole.declaration().operand_count() : size_t{has_element})) {
      answers_[whole] = false;
      open.pop_back();
      continue;
    }
    const Type part = whole.member(done++);
    if (const auto known = answers_.find(part); known != answers_.end()) {
      found = known->second;
    } else {
      found = test_(part);
      open.emplace_back(part, 0);
    }
  }
  for (const auto& [whole, done] : open) answers_[whole] = true;
  return found;
}

}  // namespace spvguard
