// Decides what each index of each access chain needs. Nothing here changes the module.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/analysis/integer_ranges.h"
#include "core/analysis/pointer_paths.h"
#include "core/passes/context.h"

namespace spvguard::bounds {

// What the indices of an access come to, together.
struct alignas(8) Standing {
  // The weakest index decides.
  enum class Level : uint8_t { NoIndex, Constant, Proven, Guarded, LeftToDriver, Unprotected };

  Level level = Level::NoIndex;
  Remark reason = Remark::None, note = Remark::None;
  bool needs_code = false;    // The access needs a chain of its own.
  bool needs_branch = false;  // No element may stand in for a bad one: there may be none, or it may be unbound.
  bool zeroes = false;        // Some index is under Policy::Zero.
  bool may_be_empty = false;  // Some checked index is into a runtime array.

  static Standing unprotected(Remark why) { return {Level::Unprotected, why}; }
  Standing& operator+=(const Standing& other);
};

// Where the limit of an index comes from.
struct Length {
  enum class Source : uint8_t { None, Literal, SpecConstant, RuntimeArray, CooperativeMatrix };

  Source source = Source::None;
  Word value = 0;  // The literal, or the id of the constant or of the matrix type.
};

struct Verdict {
  Length length;  // None if the index gets no check.
  Values::Number index_number = 0;
  MemoryClass memory = MemoryClass::Local;
  Policy policy = Policy::Off;  // Driver means that the check only counts.
  bool proven = false;          // And kept for `verify_proofs`.
  bool ends_block = false;      // This step and those before lead to the last thing in a uniform block.
  bool judged = false;
  Standing standing;  // Of this step and those before it.
};

class Verdicts {
 public:
  Verdicts(PassContext& context, PointerPaths& paths) : context_(context), paths_(paths), ranges_(context.module) {}

  // Judge a function's indices before changing any of it.
  void enter(const Function& function);
  void judge_chain(Id pointer, BlockNumber block);
  // A short cut for the commonest chain, which needs no path: an OpAccessChain whose indices are all constants in
  // range. Gives their level, or nothing for any other chain.
  std::optional<Standing::Level> judge_constant_chain(const Instruction& chain) const;
  // For an index into a vector that is a value.
  Verdict judge_component(Type vector, Id index, BlockNumber block);

  const Verdict& of(const Step& step) const { return verdicts_[step.number]; }
  Standing standing(const Path& path) const;
  // The same for a load, store or atomic through it.
  Standing standing(const Path& path, const Instruction& access) const;

  // The analysis is made when an index first needs it, so it is there whenever one was judged to need a check.
  bool has_ranges() const { return analyzed_; }
  IntegerRanges& ranges();
  const ControlFlow& flow() { return ranges().values().flow(); }

 private:
  Verdict judge_step(const Path& path, const Step& step, BlockNumber block);
  MemoryClass classify(const Path& path, const Step& step, const Verdict* previous) const;
  bool is_last_member(const Step& step);
  Remark find_length(const Path& path, const Step& step, Verdict& verdict);
  Remark find_descriptor_count(const Path& path, Verdict& verdict);
  Remark find_runtime_length(const Path& path, const Step& step, Verdict& verdict) const;
  bool prove(const Length& length, Id index, Values::Number runtime_length, BlockNumber block);
  void decide(Verdict& verdict, Id index, bool proven);

  PassContext& context_;
  PointerPaths& paths_;
  IntegerRanges ranges_;
  const Function* function_ = nullptr;
  bool analyzed_ = false;
  std::vector<Verdict> verdicts_;  // By step.
  std::vector<const Step*> unjudged_;
  std::unordered_map<Id, Word> last_members_;
};

// What is left of a standing when its access is clamped whatever the policy. `why` is a note or a reason.
Standing when_clamped(Standing standing, Remark why);

// Adds an access to the summary.
void count_access(PassContext& context, const Standing& standing);

}  // namespace spvguard::bounds
