// Looks up OpSpecConstant, and folds the integer and logical forms of OpSpecConstantOp.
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
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return left & right;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return left | right;
    case spv::OpBitwiseXor: return left ^ right;
    case spv::OpShiftLeftLogical: return right < 32 ? std::optional{left << right} : std::nullopt;
    case spv::OpShiftRightLogical: return right < 32 ? std::optional{left >> right} : std::nullopt;
    case spv::OpUDiv:
    case spv::OpSDiv: return can_divide ? std::optional{left / right} : std::nullopt;
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return can_divide ? std::optional{left % right} : std::nullopt;
    case spv::OpIEqual: return left == right;
    case spv::OpINotEqual: return left != right;
    case spv::OpULessThan: return left < right;
    case spv::OpULessThanEqual: return left <= right;
    case spv::OpUGreaterThan: return left > right;
    case spv::OpUGreaterThanEqual: return left >= right;
    case spv::OpSLessThan: return static_cast<int32_t>(left) < static_cast<int32_t>(right);
    case spv::OpSLessThanEqual: return static_cast<int32_t>(left) <= static_cast<int32_t>(right);
    case spv::OpSGreaterThan: return static_cast<int32_t>(left) > static_cast<int32_t>(right);
    case spv::OpSGreaterThanEqual: return static_cast<int32_t>(left) >= static_cast<int32_t>(right);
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
  if (!constant || constant->kind() != Kind::Constant) return std::nullopt;
  // A boolean counts as 0 or 1, but only inside an expression.
  if (!is_int32(module_.type_of(id)) && (depth == 0 || !module_.type_of(id).is_bool())) return std::nullopt;
  if (constant->is(spv::OpConstantTrue, spv::OpConstantFalse)) return constant->is(spv::OpConstantTrue);
  if (const std::optional<uint64_t> fixed = module_.constant_value(id)) return static_cast<Word>(*fixed);
  if (depth == kMaxExpressionDepth) return std::nullopt;
  Word& known = positions_[{id, 0, 0, 0}];
  if (known) return values_[known - 1];
  reserve_typical_size(values_, asked_);
  values_.emplace_back();
  const size_t position = (known = static_cast<Word>(values_.size())) - 1;
  std::optional<Word> value;
  if (constant->is(spv::OpSpecConstant, spv::OpSpecConstantTrue, spv::OpSpecConstantFalse)) value = look_up(*constant);
  if (constant->is(spv::OpSpecConstantOp)) value = fold(*constant, depth + 1);
  return values_[position] = value;
}

std::optional<Word> SpecializedValues::look_up(const Instruction& constant) {
  const std::optional<Word> spec_id = module_.annotations().value(constant.id(), spv::DecorationSpecId);
  if (spec_id) asked_.push_back(*spec_id);
  if (!given_) return std::nullopt;
  module_.budget().spend(given_->size());
  const auto entry = std::ranges::find(*given_, spec_id, &SpecializationValue::id);
  if (constant.is(spv::OpSpecConstant)) return entry == given_->end() ? constant.operand(0) : entry->bits;
  return entry == given_->end() ? constant.is(spv::OpSpecConstantTrue) : entry->bits != 0;
}

std::optional<Word> SpecializedValues::fold(const Instruction& operation, int depth) {
  const auto op = static_cast<Op>(operation.operand(0));
  if (op == spv::OpSelect) {
    const auto condition = evaluate(operation.operand(1), depth), if_true = evaluate(operation.operand(2), depth),
               if_false = evaluate(operation.operand(3), depth);
    return !condition ? std::nullopt : *condition != 0 ? if_true : if_false;
  }
  if (op == spv::OpLogicalNot) {
    const std::optional<Word> value = evaluate(operation.operand(1), depth);
    return value ? std::optional(*value ^ 1) : std::nullopt;
  }
  if (operation.operand_count() != 3) return std::nullopt;
  if (op == spv::OpCompositeExtract) {
    const Instruction& composite = module_.definition(operation.operand(1));
    if (!composite.is(spv::OpSpecConstantComposite, spv::OpConstantComposite)) return std::nullopt;
    return evaluate(composite.operand(operation.operand(2)), depth);
  }
  const std::optional<Word> left = evaluate(operation.operand(1), depth), right = evaluate(operation.operand(2), depth);
  return left && right ? fold_binary(op, *left, *right) : std::nullopt;
}

}  // namespace spvguard
