// Looks up OpSpecConstant, and folds the integer forms of OpSpecConstantOp.
#include "core/analysis/specialized_values.h"

#include <algorithm>

#include "core/analysis/value_numbering.h"

namespace spvguard {
namespace {

// A deeper expression counts as unknown. This keeps the stack small.
constexpr int kMaxExpressionDepth = 32;

// Nothing for an operation that is not listed, and for a result that is undefined.
std::optional<Word> fold_binary(Op op, Word left, Word right) {
  const bool is_signed = op == spv::OpSDiv || op == spv::OpSRem || op == spv::OpSMod;
  const bool can_divide = right != 0 && (!is_signed || (left | right) <= INT32_MAX);
  switch (op) {
    case spv::OpIAdd: return left + right;
    case spv::OpISub: return left - right;
    case spv::OpIMul: return left * right;
    case spv::OpBitwiseAnd: return left & right;
    case spv::OpBitwiseOr: return left | right;
    case spv::OpBitwiseXor: return left ^ right;
    case spv::OpShiftLeftLogical: return right < 32 ? std::optional{left << right} : std::nullopt;
    case spv::OpShiftRightLogical: return right < 32 ? std::optional{left >> right} : std::nullopt;
    case spv::OpUDiv:
    case spv::OpSDiv: return can_divide ? std::optional{left / right} : std::nullopt;
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return can_divide ? std::optional{left % right} : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<uint32_t> SpecializedValues::asked_ids() const {
  std::vector<uint32_t> ids = asked_;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::optional<Word> SpecializedValues::evaluate(Id id, int depth) {
  const Instruction* constant = module_.try_definition(id);
  if (!constant || constant->kind() != Kind::Constant || !is_int32(module_.type_of(id))) return std::nullopt;
  if (const std::optional<uint64_t> fixed = module_.constant_value(id)) return static_cast<Word>(*fixed);
  if (depth == kMaxExpressionDepth) return std::nullopt;
  Word& known = positions_[{id, 0, 0, 0}];
  if (known) return values_[known - 1];
  reserve_typical_size(values_, asked_);
  values_.emplace_back();
  const size_t position = (known = static_cast<Word>(values_.size())) - 1;
  std::optional<Word> value;
  if (constant->is(spv::OpSpecConstant)) value = look_up(*constant);
  if (constant->is(spv::OpSpecConstantOp)) value = fold(*constant, depth + 1);
  return values_[position] = value;
}

std::optional<Word> SpecializedValues::look_up(const Instruction& constant) {
  const std::optional<Word> spec_id = module_.annotations().value(constant.id(), spv::DecorationSpecId);
  if (spec_id) asked_.push_back(*spec_id);
  if (!given_) return std::nullopt;
  module_.budget().spend(given_->size());
  const auto entry = std::ranges::find(*given_, spec_id, &SpecializationValue::id);
  return entry == given_->end() ? constant.operand(0) : entry->bits;
}

std::optional<Word> SpecializedValues::fold(const Instruction& operation, int depth) {
  if (operation.operand_count() != 3) return std::nullopt;
  const auto op = static_cast<Op>(operation.operand(0));
  if (op == spv::OpCompositeExtract) {
    const Instruction& composite = module_.definition(operation.operand(1));
    if (!composite.is(spv::OpSpecConstantComposite, spv::OpConstantComposite)) return std::nullopt;
    return evaluate(composite.operand(operation.operand(2)), depth);
  }
  const std::optional<Word> left = evaluate(operation.operand(1), depth), right = evaluate(operation.operand(2), depth);
  return left && right ? fold_binary(op, *left, *right) : std::nullopt;
}

}  // namespace spvguard
