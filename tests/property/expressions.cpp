// Picks random operators and operands.
#include "tests/property/expressions.h"

#include <algorithm>

namespace spvguard::property {
namespace {

bool is_constant(const Expression& expression) {
  if (expression.op == Op::Length) return expression.operands[0].type->sizing != Sizing::Runtime;
  if (expression.variable) return expression.variable->space == Space::SpecConstant;
  return std::ranges::all_of(expression.operands, is_constant);
}

}  // namespace

Word Expressions::constant() { return random_.percent(80) ? random_.below(10) : random_.edge(); }

Op Expressions::comparison() {
  return random_.pick({Op::Less, Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual, Op::Equal, Op::NotEqual});
}

Expression Expressions::push_constant() {
  const auto last = static_cast<Word>(program_.arguments->type->parts.size() - 1);
  return member(whole(program_.arguments), random_.between(kFirstNumber, last));
}

Expression Expressions::argument() {
  if (!program_.traits.has(Trait::Crowd) || random_.percent(50)) return push_constant();
  const Expression lane = element(whole(program_.invocation_id), literal(&kUint, random_.below(2)));
  return binary(random_.pick({Op::Add, Op::Xor}), push_constant(), lane);
}

Expression Expressions::subject() {
  const size_t count = scope.subjects.size();
  if (count == 0) return argument();
  return scope.subjects[count - 1 - random_.below(random_.percent(70) ? std::min<size_t>(count, 2) : count)];
}

Expression Expressions::specialized() {
  const auto any = [&] { return whole(program_.spec_constants[random_.below(kWidthId)].variable); };
  Expression first = any();
  const Expression length = whole(program_.spec_constants[kLengthId].variable);
  const Expression second = random_.percent(50) ? any() : literal(&kUint, constant());
  const Word choice = random_.below(100);
  if (choice < 45) return first;
  if (choice < 75)
    return binary(random_.pick({Op::Add, Op::Subtract, Op::Multiply, Op::And, Op::Or, Op::Xor}), first, second);
  if (choice < 83) return binary(random_.pick({Op::ShiftLeft, Op::ShiftRight}), first, length);
  if (choice < 92) return binary(random_.pick({Op::Divide, Op::Remainder}), cast(&kUint, second), length);
  return {Op::Conditional, first.type, {binary(comparison(), first, second), first, cast(first.type, any())}};
}

Expression Expressions::leaf(int depth) {
  const Word choice = random_.below(100);
  if (choice < 40) return subject();
  if (choice < 60) return local_scalar().value_or(argument());
  if (choice < 72 && depth > 0)
    return *place(
        nullptr, [](const Variable&) { return true; }, depth - 1);
  return choice < 75 ? length_of(runtime_array()) : argument();
}

Expression Expressions::bounded() {
  const Expression source = random_.percent(70) ? argument() : leaf(1);
  const Expression as_unsigned = cast(&kUint, source), as_signed = cast(&kInt, source);
  const Word small = random_.between(1, 9);
  switch (random_.below(14)) {
    case 0: return whole(program_.invocation_index);
    case 1: return element(whole(program_.invocation_id), literal(&kUint, random_.below(3)));
    case 2: return binary(Op::Remainder, as_unsigned, small);
    case 3: return binary(Op::Min, as_unsigned, small);
    case 4: return binary(Op::ShiftRight, source, random_.between(28, 31));
    case 5:
      return {Op::Clamp, &kInt, {as_signed, literal(&kInt, random_.near(0, 1) * small), literal(&kInt, small + 1)}};
    case 6: return binary(Op::Max, binary(Op::Min, as_signed, small), random_.near(0, 4));
    case 7:
      return {Op::BitfieldExtract,
              source.type,
              {source, literal(&kInt, random_.pick({0U, 1U, 28U})), literal(&kInt, random_.below(5))}};
    case 8: return binary(Op::Remainder, as_unsigned, whole(program_.spec_constants[kLengthId].variable));
    case 9:
      return binary(random_.pick({Op::Min, Op::And}), as_unsigned, whole(program_.spec_constants[kSmallId].variable));
    default: return binary(Op::And, source, random_.pick({1U, 3U, 3U, 7U, 7U, 15U, small}));
  }
}

Expression Expressions::limit() {
  const Word choice = random_.below(100);
  if (choice < 50) return literal(&kUint, constant());
  if (choice < 57) return whole(program_.spec_constants[kLengthId].variable);
  if (choice < 65) return specialized();
  if (choice < 75) return length_of(runtime_array());
  return choice < 93 ? bounded() : argument();
}

Expression Expressions::operand(int depth) {
  return cast(integer_type(), random_.percent(45) ? bounded() : value(depth - 1));
}

// Most of these are defined for every input. The model turns away the inputs for which one is not.
Expression Expressions::arithmetic(int depth) {
  const Op op = random_.pick({Op::Add, Op::Add, Op::Subtract, Op::Subtract, Op::Multiply, Op::Divide, Op::Remainder,
                              Op::And, Op::Or, Op::Xor, Op::ShiftLeft, Op::ShiftRight, Op::Min, Op::Max});
  Expression left = operand(depth);
  Expression right = random_.percent(55) ? literal(&kUint, constant()) : operand(depth);
  if (random_.percent(12)) right = specialized();
  if (random_.percent(25)) std::swap(left, right);
  if (op == Op::ShiftLeft || op == Op::ShiftRight) {
    right = binary(Op::And, right, random_.pick({3U, 3U, 31U}));
  } else if (op == Op::Divide || op == Op::Remainder) {
    right = binary(Op::Add, binary(Op::And, right, 7), 1);
    if (op == Op::Remainder && left.type == &kInt) left = binary(Op::And, left, random_.pick({15U, 0x7fffffffU}));
  }
  return binary(op, left, right);
}

Expression Expressions::value(int depth) {
  const Word choice = random_.below(100);
  if (depth <= 0 || choice < 25) return leaf(depth);
  if (choice < 35) return bounded();
  if (choice < 85) return arithmetic(depth);
  const Expression first = operand(depth);
  const Type* type = first.type;
  if (choice < 88) return binary(Op::ShiftRight, {Op::Cast8, type, {first}}, random_.between(1, 5));
  if (choice < 90) return binary(Op::ShiftRight, {Op::Cast16, type, {first}}, random_.between(9, 13));
  if (choice < 93) {
    const Expression low = cast(type, bounded());
    return {Op::Clamp, type, {first, cast(type, binary(Op::Min, low, 2)), literal(type, random_.between(2, 9))}};
  }
  const Expression test = condition(0), second = cast(type, random_.percent(50) ? subject() : limit());
  if (choice < 96) return {Op::Mix, type, {first, second, test}};
  return {Op::Conditional, type, {test, second, first}};
}

Expression Expressions::condition(int depth) {
  if (depth > 0 && random_.percent(60)) {
    const Op op = random_.pick({Op::LogicalAnd, Op::LogicalAnd, Op::LogicalOr});
    const Expression first = condition(depth - 1);
    const Expression both = binary(op, first, condition(depth - 1));
    return random_.percent(20) ? Expression{Op::Not, &kBool, {both}} : both;
  }
  const Word choice = random_.below(100);
  Expression tested = choice < 45 ? subject() : choice < 70 ? local_scalar().value_or(argument()) : value(1);
  if (choice % 10 == 0) tested = binary(Op::Add, tested, random_.near(0, 2));
  scope.subjects.push_back(tested);
  const Type* type = integer_type();
  Expression left = cast(type, tested), right = cast(type, limit());
  if (random_.percent(25)) std::swap(left, right);
  const Expression test = binary(comparison(), left, right);
  return random_.percent(10) ? Expression{Op::Not, &kBool, {test}} : test;
}

Expression Expressions::runtime_array() {
  std::vector<const Variable*> buffers;
  for (const Variable& variable : program_.variables) {
    if (variable.type->is_struct() && variable.type->runtime_array()) buffers.push_back(&variable);
  }
  const Variable* buffer = random_.pick(buffers);
  return member(whole(buffer), buffer->type->parts.size() - 1);
}

// Without NonUniform, every invocation must choose the same descriptor.
Expression Expressions::descriptor_index(const Type& array) {
  Expression index = push_constant();
  if (program_.traits.has(Trait::NonUniform)) {
    index = binary(Op::Add, random_.percent(50) ? index : subject(), whole(program_.invocation_index));
  }
  if (random_.percent(25)) return index;
  return binary(Op::Remainder, cast(&kUint, index), array.length + random_.below(2));
}

Expression Expressions::index_into(const Expression& array, int depth) {
  const Type& type = *array.type;
  if (type.shape == Shape::Descriptors) return descriptor_index(type);
  const Word choice = random_.below(100);
  // glslang knows only the default of a specialization constant.
  const Word literals = type.sizing == Sizing::Literal   ? type.length
                        : type.sizing == Sizing::Runtime ? 4
                                                         : program_.spec_constants[kLengthId].default_value;
  if (choice < 20) return literal(integer_type(), random_.below(literals));
  if (choice < 45) return subject();
  Expression index = value(depth);
  if (is_constant(index)) return argument();
  if (choice < 75) return index;
  // Software drivers get the length of a chosen buffer wrong, and an image's is no expression here.
  const bool hides_length = array.variable->is_image() || array.variable->is_descriptor_array();
  if (type.sizing == Sizing::Runtime && hides_length) return bounded();

  // The shader's own check, which is right or off by one.
  const Expression length = length_of(array);
  if (choice < 82 && type.sizing != Sizing::Runtime) {
    return binary(Op::Remainder, cast(&kUint, index), choice < 80 ? length : binary(Op::Add, length, 1));
  }
  if (choice < 92) return binary(Op::Min, index, choice < 89 ? binary(Op::Subtract, length, 1) : length);
  return binary(Op::Subtract, length, bounded());
}

Expression Expressions::part_of(Expression object, const Type* type, int depth) {
  while (object.type != type && !object.type->is_scalar()) {
    if (!object.type->is_struct()) {
      object = element(object, index_into(object, depth));
      continue;
    }
    std::vector<size_t> members;
    for (size_t i = 0; i < object.type->parts.size(); ++i) {
      const Type* part = object.type->parts[i];
      if (!type || part->contains(type)) members.insert(members.end(), part->is_scalar() ? 1 : 4, i);
    }
    object = member(object, random_.pick(members));
  }
  return object;
}

std::optional<Expression> Expressions::place(const Type* type, const Filter& allows, int depth) {
  std::vector<const Variable*> candidates;
  for (const Variable* each : scope.variables) {
    if (allows(*each) && (type ? each->type->contains(type) : !each->type->is_scalar())) candidates.push_back(each);
  }
  if (candidates.empty()) return std::nullopt;
  return part_of(whole(random_.pick(candidates)), type, depth);
}

std::optional<Expression> Expressions::local_scalar() {
  return place(
      integer_type(), [](const Variable& each) { return each.type->is_scalar() && each.is_writable(); }, 0);
}

}  // namespace spvguard::property
