// A rewrite moves, splits, copies and adds accesses, and says nowhere which came from which. So each access of the
// output is given its likeliest originals: the input's accesses to the same variable, narrowed by whatever else agrees.
// It must keep what all of those promise. And of the accesses that may have come from one original, at least one must
// keep that one's promises.
#include <map>
#include <set>

#include "tests/support/checker/accesses.h"
#include "tests/support/checker/comparison.h"

namespace spvguard::test::checker {
namespace {

using Accesses = std::vector<const Access*>;

// The kinds of promise that `access` does not keep.
std::set<std::string> broken_promises(const Access& original, const Access& access) {
  const Promises &was = original.promises, &is = access.promises;
  std::set<std::string> broken;
  if (access.may_diverge && is.non_uniform < was.non_uniform) broken.insert("non_uniform");
  if (access.action != original.action || access.action == Action::Query) return broken;
  if (was.is_volatile && !is.is_volatile) broken.insert("volatile");
  if (is.coherence < was.coherence || (was.non_private && !is.non_private) || (was.ordering & ~is.ordering) != 0) {
    broken.insert("coherent");
  }
  return broken;
}

class AccessComparer {
 public:
  explicit AccessComparer(Comparison& comparison)
      : comparison_(comparison), input_(comparison.input), output_(comparison.output) {}

  void run() {
    const std::vector<Access> originals = list_accesses(input_), accesses = list_accesses(output_);
    std::map<Id, Accesses> by_root;
    for (const Access& original : originals) by_root[root_key(input_, original)].push_back(&original);
    std::erase_if(by_root, [](const auto& entry) {
      return std::ranges::all_of(entry.second, [](const Access* each) { return each->promises == Promises{}; });
    });

    std::map<const Access*, Accesses> heirs;
    for (const Access& access : accesses) {
      const auto found = by_root.find(root_key(output_, access));
      if (found == by_root.end() || is_added_zeroing(access)) continue;
      const Accesses likeliest = originals_of(access, found->second);
      if (likeliest.empty() || report_common_losses(access, likeliest)) continue;
      for (const Access* original : likeliest) {
        if (original->action == access.action) heirs[original].push_back(&access);
      }
    }
    for (const auto& [original, its_heirs] : heirs) require_one_heir(*original, its_heirs);
  }

 private:
  // A copied function has parameters and values of its own, so only a variable is known by its id.
  static Id root_key(const ParsedModule& module, const Access& access) {
    const Instruction& root = module[access.root];
    return root.function ? root.type : root.id;
  }

  bool is_added_zeroing(const Access& access) const {
    const Instruction& store = *access.instruction;
    const std::optional<Word> storage = output_.storage_class(access.root);
    const bool is_zeroed = storage == spv::StorageClassWorkgroup
                               ? comparison_.has_fix("zero_workgroup")
                               : comparison_.has_fix("zero_locals") &&
                                     (storage == spv::StorageClassPrivate || storage == spv::StorageClassFunction);
    if (!is_zeroed || !store.is(spv::OpStore)) return false;
    const Instruction& value = output_[store.operand(1)];
    return value.is(spv::OpConstantNull, spv::OpConstantFalse) || output_.constant(value.id) == 0 ||
           (comparison_.is_new(value.id) && !value.function);
  }

  // Whether `value` is the input's `original`, perhaps copied, widened, clamped or replaced when out of bounds.
  bool comes_from(Id value, Id original, int depth = 6) const {
    if (value == original) return true;
    if (const auto number = output_.constant(value)) return number == input_.constant(original);
    const Instruction& made = output_[value];
    if (!comparison_.is_new(value) || depth == 0) return false;
    const auto from = [&](size_t place) { return comes_from(made.operand(place), original, depth - 1); };
    if (made.is(spv::OpCopyObject, spv::OpUConvert, spv::OpSConvert, spv::OpBitcast)) return from(0);
    return (made.is(spv::OpSelect) && from(1)) || (made.is(spv::OpExtInst) && from(2));
  }

  // One of the two may go deeper than the other.
  bool indices_agree(const Access& access, const Access& original, bool Index::*which) const {
    for (size_t place = 0; place < std::min(access.indices.size(), original.indices.size()); ++place) {
      const Index &index = access.indices[place], &was = original.indices[place];
      if ((!which || was.*which) && !comes_from(index.id, was.id)) return false;
    }
    return true;
  }

  Accesses originals_of(const Access& access, Accesses candidates) const {
    const Instruction& user = *access.instruction;
    const bool is_added_query = access.action == Action::Query && comparison_.is_new(user.id);
    std::erase_if(candidates, [&](const Access* original) {
      const Instruction& was = *original->instruction;
      if (!comparison_.is_new(user.function) && was.function != user.function) return true;
      if (!indices_agree(access, *original, &Index::is_member)) return true;
      // The steps that lead to an image access may go unmarked, and say nothing of how to mark a query.
      if (is_added_query)
        return was.is(spv::OpLoad, spv::OpImage, spv::OpSampledImage, spv::OpImageTexelPointer) &&
               original->action == Action::Other;
      return original->action != access.action || (access.action == Action::Other && was.op != user.op);
    });
    const auto prefer = [&](const auto& agrees) {
      if (std::ranges::none_of(candidates, agrees)) return;
      std::erase_if(candidates, [&](const Access* original) { return !agrees(original); });
    };
    prefer([&](const Access* original) { return user.id && original->instruction->id == user.id; });
    prefer([&](const Access* original) { return original->operand == access.operand; });
    prefer([&](const Access* original) { return original->root == access.root; });
    prefer([&](const Access* original) { return indices_agree(access, *original, &Index::chooses_descriptor); });
    prefer([&](const Access* original) { return indices_agree(access, *original, nullptr); });
    if (is_added_query) return candidates;
    prefer([&](const Access* original) { return stored_value(*original->instruction) == stored_value(user); });
    // A guard leaves the original's id on the value that joins the access with its zero.
    prefer([&](const Access* original) {
      const Instruction& join = output_[original->instruction->id];
      return join.is(spv::OpPhi, spv::OpSelect, spv::OpCopyObject) && std::ranges::count(join.operands, user.id) != 0;
    });
    // An atomic load or store may have been a plain one, but a plain one that was atomic is a loss.
    if (!user.is_atomic()) prefer([&](const Access* original) { return !original->instruction->is_atomic(); });
    return candidates;
  }

  static Id stored_value(const Instruction& user) {
    if (user.is(spv::OpStore)) return user.operand(1);
    return user.is(spv::OpImageWrite) ? user.operand(2) : user.is(spv::OpAtomicStore) ? user.operand(3) : 0;
  }

  bool report_common_losses(const Access& access, const Accesses& originals) {
    std::set<std::string> broken = broken_promises(*originals.front(), access);
    for (const Access* original : originals) {
      if (broken.empty()) break;
      const std::set<std::string> also = broken_promises(*original, access);
      std::erase_if(broken, [&](const std::string& kind) { return !also.contains(kind); });
    }
    for (const std::string& kind : broken) report(kind, *originals.front(), access);
    return !broken.empty();
  }

  void require_one_heir(const Access& original, const Accesses& heirs) {
    // A query that was added for some other access says nothing of this one.
    if (original.action == Action::Query) return;
    if (std::ranges::any_of(heirs, [&](const Access* heir) { return broken_promises(original, *heir).empty(); }))
      return;
    for (const std::string& kind : broken_promises(original, *heirs.front())) report(kind, original, *heirs.front());
  }

  void report(const std::string& kind, const Access& original, const Access& access) {
    if (!reported_.emplace(kind, access.instruction).second) return;
    comparison_.report(kind, "the output's `" + access.instruction->describe() + "` is weaker than the input's `" +
                                 original.instruction->describe() + "`");
  }

  Comparison& comparison_;
  const ParsedModule &input_, &output_;
  std::set<std::pair<std::string, const Instruction*>> reported_;
};

// Each function's barriers, as the opcode and the values of the scopes and the semantics.
std::map<std::pair<Id, Words>, std::vector<const Instruction*>> barriers_of(const ParsedModule& module) {
  std::map<std::pair<Id, Words>, std::vector<const Instruction*>> barriers;
  for (const Instruction& barrier : module.instructions()) {
    if (!barrier.is(spv::OpControlBarrier, spv::OpMemoryBarrier)) continue;
    Words values{barrier.op};
    for (const Id operand : barrier.operands) values.push_back(module.constant(operand).value_or(operand));
    barriers[{barrier.function, values}].push_back(&barrier);
  }
  return barriers;
}

}  // namespace

void compare_accesses(Comparison& comparison) {
  AccessComparer(comparison).run();
  auto kept = barriers_of(comparison.output);
  for (const auto& [key, barriers] : barriers_of(comparison.input)) {
    if (comparison.output.defines(key.first) && kept[key].size() < barriers.size()) {
      comparison.report("coherent", "the input's `" + barriers.front()->describe() + "` is gone or changed");
    }
  }
}

}  // namespace spvguard::test::checker
