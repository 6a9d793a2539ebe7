// A binary search with a third answer.
#include "cli/live/hunt.h"

#include <numeric>

namespace spvguard::cli {

// A group that spoils the picture says nothing of the object, so its halves go on the pile with the rest. Once the
// object has gone with a group hidden, the pile is just that group.
std::optional<size_t> hunt(size_t count, const std::function<Sight(const std::vector<size_t>&)>& look) {
  struct Group {
    std::vector<size_t> members;
    bool may_be_split_unseen = false;  // It has the object's shader, or one that spoils the picture.
  };
  std::vector<Group> pile{{std::vector<size_t>(count), true}};
  std::iota(pile[0].members.begin(), pile[0].members.end(), size_t{0});
  while (count != 0 && !pile.empty()) {
    const Group group = std::move(pile.back());
    pile.pop_back();
    const bool is_split = group.may_be_split_unseen && group.members.size() > 1;
    const auto middle = group.members.begin() + static_cast<std::ptrdiff_t>(group.members.size() / (is_split ? 2 : 1));
    const std::vector hidden(group.members.begin(), middle), rest(middle, group.members.end());
    const Sight sight = look(hidden);
    if (sight == Sight::ObjectGone && hidden.size() == 1) return hidden[0];
    if (sight == Sight::ObjectGone) pile.clear();
    if (sight != Sight::ObjectGone && !rest.empty()) pile.push_back({rest, sight == Sight::ObjectThere});
    if (sight != Sight::ObjectThere && hidden.size() > 1) {
      // The group that spoils is the costly one, so it waits.
      pile.insert(sight == Sight::Nothing ? pile.begin() : pile.end(), {hidden, true});
    }
  }
  return std::nullopt;
}

}  // namespace spvguard::cli
