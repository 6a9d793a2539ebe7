// An id that both modules have is compared with itself. New arithmetic is compared with the input's instructions that
// it may be a copy of.
#include <array>
#include <set>

#include "tests/support/checker/comparison.h"

namespace spvguard::test::checker {
namespace {

constexpr Word kExecutionModeFPFastMathDefault = 6028;

struct Qualifier {
  Word decoration;
  const char *name, *kind;
};
constexpr std::array kQualifiers{Qualifier{spv::DecorationVolatile, "Volatile", "volatile"},
                                 Qualifier{spv::DecorationCoherent, "Coherent", "coherent"},
                                 Qualifier{spv::DecorationInvariant, "Invariant", "exact"},
                                 Qualifier{spv::DecorationFPRoundingMode, "FPRoundingMode", "exact"}};

std::string name_of(Id id, Word member) {
  return (member == ParsedModule::kWhole ? "" : "member " + std::to_string(member) + " of ") + "%" + std::to_string(id);
}

// They carry a value, or stand in for one, without computing anything.
bool only_moves(const Instruction& made) {
  return made.is(spv::OpPhi, spv::OpSelect, spv::OpCopyObject, spv::OpCopyLogical, spv::OpLoad, spv::OpAtomicLoad,
                 spv::OpCompositeConstruct, spv::OpCompositeExtract, spv::OpCompositeInsert, spv::OpVariable,
                 spv::OpFunctionParameter);
}

std::set<Words> float_controls_of(const ParsedModule& module) {
  std::set<Words> modes;
  for (const Instruction& mode : module.instructions()) {
    if (!mode.is(spv::OpExecutionMode, spv::OpExecutionModeId)) continue;
    const Word which = mode.operand(1);
    if (which == kExecutionModeFPFastMathDefault || which == spv::ExecutionModeContractionOff ||
        (which >= spv::ExecutionModeDenormPreserve && which <= spv::ExecutionModeRoundingModeRTZ)) {
      modes.insert(mode.operands);
    }
  }
  return modes;
}

class DecorationComparer {
 public:
  explicit DecorationComparer(Comparison& comparison)
      : comparison_(comparison), input_(comparison.input), output_(comparison.output) {}

  void run() {
    compare_qualifiers();
    compare_arithmetic();
    compare_precision();
    if (float_controls_of(input_) != float_controls_of(output_)) {
      comparison_.report("exact", "an entry point's float controls changed");
    }
  }

 private:
  void compare_qualifiers() {
    for (const auto& [target, decorations] : input_.decorations()) {
      const auto [id, member] = target;
      if (!output_.defines(id) || input_[id].is(spv::OpDecorationGroup)) continue;
      for (const Qualifier& qualifier : kQualifiers) {
        const std::optional<Word> was = input_.decoration(id, qualifier.decoration, member);
        if (was && was != output_.decoration(id, qualifier.decoration, member)) {
          comparison_.report(qualifier.kind, name_of(id, member) + " lost " + qualifier.name);
        }
      }
    }
  }

  bool is_less_exact(Id id, Id original) const {
    const std::optional<Word> was = input_.decoration(original, spv::DecorationFPFastMathMode),
                              is = output_.decoration(id, spv::DecorationFPFastMathMode);
    const bool keeps_apart = output_.has(id, spv::DecorationNoContraction);
    if (input_.has(original, spv::DecorationNoContraction) && !keeps_apart) return true;
    return (was && !is) || (is.value_or(0) & ~was.value_or(0)) != 0;
  }

  // Whether the output's `value` may be a copy of the input's `original`.
  bool resembles(Id value, Id original, int depth = 3) const {
    if (!comparison_.is_new(value)) return value == original;
    const Instruction &made = output_[value], &was = input_[original];
    if (made.type != was.type || !made.function != !was.function) return false;
    // A guard or a promotion may have changed how a copied value is fetched.
    if ((only_moves(made) && !made.is(spv::OpCompositeExtract, spv::OpCompositeInsert)) || depth == 0) return true;
    if (made.op != was.op || made.operands.size() != was.operands.size()) return false;
    for (size_t place = 0; place < made.operands.size(); ++place) {
      const bool is_id = std::ranges::count(made.ids, place) != 0;
      const Word operand = made.operand(place), old = was.operand(place);
      if (is_id ? !resembles(operand, old, depth - 1) : operand != old) return false;
    }
    return true;
  }

  void compare_arithmetic() {
    std::map<Word, Words> by_op;
    std::set<Word> exact_ops;
    for (const Instruction& was : input_.instructions()) {
      if (!was.function || !was.type || only_moves(was)) continue;
      by_op[was.op].push_back(was.id);
      if (input_.has(was.id, spv::DecorationNoContraction) || input_.has(was.id, spv::DecorationFPFastMathMode)) {
        exact_ops.insert(was.op);
      }
    }
    for (const Instruction& made : output_.instructions()) {
      if (!made.function || !made.type || only_moves(made)) continue;
      Words originals;
      if (!comparison_.is_new(made.id)) {
        originals = {made.id};
      } else if (exact_ops.contains(made.op)) {
        originals = by_op[made.op];
        std::erase_if(originals, [&](Id original) { return !resembles(made.id, original); });
      }
      if (!originals.empty() && std::ranges::all_of(originals, [&](Id was) { return is_less_exact(made.id, was); })) {
        comparison_.report("exact", "the output's `" + made.describe() + "` is less exact than the input's `" +
                                        input_[originals.front()].describe() + "`");
      }
    }
  }

  static Id value_type(const ParsedModule& module, const Instruction& made) {
    const Id pointee = module.pointee(made.type);
    return pointee ? pointee : made.type;
  }

  // A new id may be RelaxedPrecision only as the copy of something that was.
  void compare_precision() {
    std::set<std::pair<Id, Word>> relaxed;  // Types and opcodes.
    std::set<Id> relaxed_types;
    for (const auto& [target, decorations] : input_.decorations()) {
      if (!decorations.contains(spv::DecorationRelaxedPrecision)) continue;
      const Instruction& was = input_[target.first];
      relaxed.emplace(value_type(input_, was), was.op);
      relaxed_types.insert(value_type(input_, was));
    }
    for (const auto& [target, decorations] : output_.decorations()) {
      const auto [id, member] = target;
      if (!decorations.contains(spv::DecorationRelaxedPrecision)) continue;
      const Instruction& made = output_[id];
      const Id type = value_type(output_, made);
      const bool was_relaxed = !comparison_.is_new(id) ? input_.has(id, spv::DecorationRelaxedPrecision, member)
                               : only_moves(made)      ? relaxed_types.contains(type)
                                                       : relaxed.contains({type, made.op});
      if (!was_relaxed) comparison_.report("exact", name_of(id, member) + " became RelaxedPrecision");
    }
  }

  Comparison& comparison_;
  const ParsedModule &input_, &output_;
};

}  // namespace

void compare_decorations(Comparison& comparison) { DecorationComparer(comparison).run(); }

}  // namespace spvguard::test::checker
