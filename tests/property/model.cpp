#include "tests/property/model.h"

#include <algorithm>
#include <stdexcept>

namespace spvguard::property {
namespace {

// Far below the 65,535 iterations after which lavapipe leaves a loop.
constexpr int kMaxSteps = 3000;

struct Undefined {};

void require(bool defined) {
  if (!defined) throw Undefined{};
}

int64_t number_of(const Type* type, Word bits) { return type == &kInt ? int64_t{static_cast<int32_t>(bits)} : bits; }

// The caller keeps the low 32 bits.
int64_t calculate(Op op, const Type* type, Word left, Word right) {
  const int64_t a = number_of(type, left), b = number_of(type, right);
  if (op == Op::Divide || op == Op::Remainder) require(b != 0 && (a != INT32_MIN || b != -1));
  if (op == Op::Remainder) require(a >= 0 && b > 0);
  if (op == Op::ShiftLeft || op == Op::ShiftRight) require(right < 32);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return Word{left * right};
    case Op::Divide: return a / b;
    case Op::Remainder: return a % b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::ShiftLeft: return left << right;
    case Op::ShiftRight: return a >> right;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Replace: return b;
    default: throw std::logic_error("not a binary operation");
  }
}

Word extract_bits(const Type* type, Word bits, Word offset, Word count) {
  require(uint64_t{offset} + count <= 32);
  return count == 0 ? 0 : static_cast<Word>(number_of(type, bits << (32 - offset - count)) >> (32 - count));
}

class Interpreter {
 public:
  Interpreter(const Program& program, const Input& input, Policy policy) : program_(program), policy_(policy) {
    for (const Variable& variable : program.variables) memory_.emplace_back(variable.type->words());
    for (const auto& [binding, words] : input.buffers) memory_[binding].assign(words.begin(), words.end());
    const Word invocation = input.arguments[kInvocation], x = program.workgroup_size[0], y = program.workgroup_size[1];
    write(start_of(program.arguments), input.arguments);
    write(start_of(program.invocation_index), {invocation});
    write(start_of(program.invocation_id), {invocation % x, invocation / x % y, invocation / x / y});
    write(start_of(program.spec_length), {program.specialized_length});
  }

  Prediction run() {
    execute(program_.functions.back().body);
    for (const Variable& variable : program_.variables) {
      if (!variable.is_buffer()) continue;
      prediction_.buffers[variable.number] = read(start_of(&variable), memory_[variable.number].size());
    }
    return std::move(prediction_);
  }

 private:
  using Cell = std::optional<Word>;  // Empty until it is written.
  enum class Flow : uint8_t { Next, Break, Continue, Return };

  // --- Memory. Null is where a read gives zero and a write does nothing.

  Cell* start_of(const Variable* variable) { return memory_[variable->number].data(); }

  static Word read(const Cell* cell) {
    require(!cell || cell->has_value());
    return cell ? **cell : 0;
  }

  static Words read(const Cell* cells, size_t count) {
    Words words(count);
    for (size_t i = 0; cells && i < count; ++i) words[i] = read(cells + i);
    return words;
  }

  static void write(Cell* cells, const Words& words) {
    if (cells) std::ranges::copy(words, cells);
  }

  Word length(const Expression& array) const {
    if (array.type->sizing != Sizing::Runtime) return array.type->length;
    const size_t range = memory_[array.variable->number].size() - kCanaryWords;
    return static_cast<Word>((range - array.variable->type->words()) / array.type->parts[0]->words());
  }

  Cell* locate(const Expression& place) {
    if (place.op == Op::Variable) return start_of(place.variable);
    const Expression& outer = place.operands[0];
    Cell* start = locate(outer);
    if (place.op == Op::Member) return start ? start + outer.type->offset_of(place.value) : nullptr;

    const Word index = evaluate(place.operands[1]), count = length(outer);
    prediction_.indexings.push_back({&place, statement_, call_path_, index, index >= count});
    prediction_.strayed |= index >= count;
    if (!start || count == 0 || (index >= count && policy_ == Policy::Zero)) return nullptr;
    return start + size_t{std::min(index, count - 1)} * place.type->words();
  }

  // --- Expressions

  Words evaluate_object(const Expression& object) {
    return object.type->is_scalar() ? Words{evaluate(object)} : read(locate(object), object.type->words());
  }

  Word evaluate(const Expression& expression) {
    const auto operand = [&](size_t i) { return evaluate(expression.operands[i]); };
    const Type* type = expression.type;
    switch (expression.op) {
      case Op::Variable:
      case Op::Member:
      case Op::Index: return read(locate(expression));
      case Op::Literal: return expression.value;
      case Op::Length: return length(expression.operands[0]);
      case Op::Cast: return operand(0);
      case Op::Cast8: return extract_bits(type, operand(0), 0, 8);
      case Op::Cast16: return extract_bits(type, operand(0), 0, 16);
      case Op::Not: return !operand(0);
      case Op::Conditional: return operand(operand(0) ? 1 : 2);
      case Op::LogicalAnd: return operand(0) && operand(1);
      case Op::LogicalOr: return operand(0) || operand(1);
      default: break;
    }
    const Word a = operand(0), b = operand(1);
    if (expression.operands.size() == 2)
      return static_cast<Word>(calculate(expression.op, expression.operands[0].type, a, b));
    const Word c = operand(2);
    if (expression.op == Op::Mix) return c ? b : a;
    if (expression.op == Op::BitfieldExtract) return extract_bits(type, a, b, c);
    require(number_of(type, b) <= number_of(type, c));
    return static_cast<Word>(std::clamp(number_of(type, a), number_of(type, b), number_of(type, c)));
  }

  // --- Statements

  // An assignment or an atomic on a scalar. Gives what it held.
  Word update(const Statement& statement) {
    const Expression& place = statement.operands[0];
    Cell* cell = locate(place);
    const Word old = read(cell), value = evaluate(statement.operands[1]);
    if (statement.op != Op::CompareSwap) {
      write(cell, {static_cast<Word>(calculate(statement.op, place.type, old, value))});
    } else if (const Word replacement = evaluate(statement.operands[2]); old == value) {
      write(cell, {replacement});
    }
    return old;
  }

  Word call(const Statement& statement) {
    std::vector<std::pair<Cell*, const Variable*>> results;
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const Variable* parameter = statement.callee->parameters[i];
      if (parameter->qualifier == "inout") {
        results.emplace_back(locate(statement.operands[i]), parameter);
        write(start_of(parameter), read(results.back().first, parameter->type->words()));
      } else {
        write(start_of(parameter), evaluate_object(statement.operands[i]));
      }
    }
    const size_t caller = call_path_;
    call_path_ = caller * 1009 + statement.variable->number;
    require(execute(statement.callee->body) == Flow::Return);
    call_path_ = caller;
    for (const auto& [place, parameter] : results) write(place, read(start_of(parameter), parameter->type->words()));
    return returned_;
  }

  Flow loop(const Statement& statement) {
    const auto goes_on = [&] {
      statement_ = &statement;
      return statement.operands.empty() || evaluate(statement.operands[0]);
    };
    for (bool forced = statement.action == Action::DoWhile; forced || goes_on(); forced = false) {
      require(++steps_ < kMaxSteps);
      const Flow flow = execute(statement.body);
      if (flow == Flow::Return) return flow;
      if (flow == Flow::Break) break;
      execute(statement.tail);
    }
    return Flow::Next;
  }

  Flow choose(const Statement& statement) {
    const Word selector = evaluate(statement.operands[0]);
    const Block& cases = statement.body;
    auto next = std::ranges::find_if(
        cases, [&](const Statement& each) { return !each.operands.empty() && each.operands[0].value == selector; });
    if (next == cases.end()) next = std::ranges::find_if(cases, [](const auto& each) { return each.operands.empty(); });
    Flow flow = Flow::Next;
    for (; next != cases.end() && flow == Flow::Next; ++next) flow = execute(next->body);
    return flow == Flow::Break ? Flow::Next : flow;
  }

  Flow execute(const Statement& statement) {
    require(++steps_ < kMaxSteps);
    statement_ = &statement;
    const std::vector<Expression>& operands = statement.operands;
    switch (statement.action) {
      case Action::Declare:
        if (operands.empty()) {
          std::ranges::fill(memory_[statement.variable->number], std::nullopt);
        } else {
          write(start_of(statement.variable), evaluate_object(operands[0]));
        }
        break;
      case Action::Assign:
        if (statement.op == Op::Replace) {
          const Words value = evaluate_object(operands[1]);
          write(locate(operands[0]), value);
        } else {
          update(statement);
        }
        break;
      case Action::Observe:
        *start_of(program_.checksum) = read(start_of(program_.checksum)) * kChecksumFactor + evaluate(operands[0]);
        break;
      case Action::Atomic: *start_of(statement.variable) = update(statement); break;
      case Action::Call: *start_of(statement.variable) = call(statement); break;
      case Action::If: return execute(evaluate(operands[0]) ? statement.body : statement.tail);
      case Action::For:
      case Action::DoWhile: return loop(statement);
      case Action::Switch: return choose(statement);
      case Action::Case: throw std::logic_error("a case outside a switch");
      case Action::Break: return Flow::Break;
      case Action::Continue: return Flow::Continue;
      case Action::Return: returned_ = operands.empty() ? 0 : evaluate(operands[0]); return Flow::Return;
    }
    return Flow::Next;
  }

  Flow execute(const Block& block) {
    for (const Statement& statement : block) {
      if (const Flow flow = execute(statement); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  }

  const Program& program_;
  Policy policy_;
  std::vector<std::vector<Cell>> memory_;  // By variable. Nothing recurses, so each has one instance.
  Prediction prediction_;
  const Statement* statement_ = nullptr;
  size_t call_path_ = 0;
  Word returned_ = 0;
  int steps_ = 0;
};

}  // namespace

std::optional<Prediction> predict(const Program& program, const Input& input, Policy policy) {
  try {
    return Interpreter(program, input, policy).run();
  } catch (const Undefined&) {
    return std::nullopt;
  }
}

}  // namespace spvguard::property
