// Works out the sizes of types, and builds expressions.
#include "tests/property/program.h"

#include <algorithm>

namespace spvguard::property {

Word Type::words() const {
  if (is_scalar()) return 1;
  return is_struct() ? offset_of(parts.size()) : length * parts[0]->words();
}

Word Type::offset_of(size_t member) const {
  Word offset = 0;
  for (size_t i = 0; i < member; ++i) offset += parts[i]->words();
  return offset;
}

bool Type::contains(const Type* part) const {
  return this == part || std::ranges::any_of(parts, [&](const Type* each) { return each->contains(part); });
}

const Type* Type::runtime_array() const {
  if (sizing == Sizing::Runtime) return this;
  return is_scalar() ? nullptr : parts.back()->runtime_array();
}

bool Variable::takes_atomics() const {
  return space == Space::Storage || space == Space::Workgroup || (is_image() && space != Space::SampledImage);
}

bool Variable::is_writable() const {
  return !is_constant && (takes_atomics() || (space >= Space::Private && qualifier != "const in"));
}

Expression literal(const Type* type, Word value) { return {Op::Literal, type, {}, value}; }

Expression whole(const Variable* variable) { return {Op::Variable, variable->type, {}, 0, variable}; }

Expression member(Expression object, size_t number) {
  Expression result{Op::Member, object.type->parts[number], {}, static_cast<Word>(number), object.variable};
  result.operands.push_back(std::move(object));
  return result;
}

Expression element(Expression array, Expression index) {
  Expression result{Op::Index, array.type->parts[0], {}, 0, array.variable};
  result.operands = {std::move(array), std::move(index)};
  return result;
}

Expression length_of(Expression array) {
  if (array.type->sizing == Sizing::Literal) return literal(&kUint, array.type->length);
  return cast(&kUint, {Op::Length, &kInt, {std::move(array)}});
}

Expression cast(const Type* type, Expression value) {
  if (value.type == type) return value;
  if (value.op == Op::Literal) return literal(type, value.value);
  if (value.op == Op::Cast && value.operands[0].type == type) return value.operands[0];
  return {Op::Cast, type, {std::move(value)}};
}

Expression binary(Op op, Expression left, Expression right) {
  const Type* type = left.type;
  const bool is_test = op >= Op::Less && op <= Op::LogicalOr;
  return {op, is_test ? &kBool : type, {std::move(left), cast(type, std::move(right))}};
}

Expression binary(Op op, Expression left, Word right) { return binary(op, std::move(left), literal(&kUint, right)); }

Statement declare(const Variable* variable, Expression value) {
  return {.action = Action::Declare, .operands = {cast(variable->type, std::move(value))}, .variable = variable};
}

Statement assign(Expression place, Op op, Expression value) {
  const Type* type = place.type;
  return {.action = Action::Assign, .operands = {std::move(place), cast(type, std::move(value))}, .op = op};
}

Statement observe(Expression value) { return {Action::Observe, {std::move(value)}}; }

}  // namespace spvguard::property
