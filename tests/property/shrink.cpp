// Tries a failing program without each of its statements.
#include "tests/property/shrink.h"

namespace spvguard::property {
namespace {

// Backwards, so that a variable's uses go before its declaration is tried.
bool shrink_block(Block& block, const std::function<bool()>& still_fails, size_t kept_at_ends = 0) {
  bool shrunk = false;
  for (size_t place = block.size() - kept_at_ends; place-- > kept_at_ends;) {
    const auto position = static_cast<std::ptrdiff_t>(place);
    Statement statement = std::move(block[place]);
    block.erase(block.begin() + position);
    if (still_fails()) {
      shrunk = true;
      continue;
    }
    Statement& kept = *block.insert(block.begin() + position, std::move(statement));
    shrunk |= shrink_block(kept.body, still_fails);
    if (kept.action == Action::If) shrunk |= shrink_block(kept.tail, still_fails);
  }
  return shrunk;
}

}  // namespace

void shrink(Trial& trial, const std::function<bool()>& still_fails) {
  std::deque<Function>& functions = trial.program.functions;
  for (bool shrunk = true; shrunk;) {
    // Without its first statement `main` would race or start from no checksum, and without its last the checksum
    // would be dead.
    shrunk = shrink_block(functions.back().body, still_fails, 1);
    for (size_t place = functions.size() - 1; place-- > 0;) shrunk |= shrink_block(functions[place].body, still_fails);
  }
}

}  // namespace spvguard::property
