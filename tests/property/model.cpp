// The interpreter that predicts a program's results.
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

bool has_atomic_on(const Block& block, const Variable* variable) {
  return std::ranges::any_of(block, [&](const Statement& each) {
    return (each.action == Action::Atomic && each.operands[0].variable == variable) ||
           has_atomic_on(each.body, variable) || has_atomic_on(each.tail, variable);
  });
}

class Interpreter {
 public:
  Interpreter(const Program& program, const Input& input, Policy policy, bool by_device)
      : program_(program), policy_(policy), by_device_(by_device) {
    for (const Variable& variable : program.variables) {
      memory_.emplace_back(variable.descriptors(), Cells(variable.resource()->words()));
    }
    for (const auto& [key, words] : input.buffers) memory_[key.first][key.second].assign(words.begin(), words.end());
    write(start_of(program.arguments), input.arguments);
    for (const SpecConstant& constant : program.spec_constants) {
      if (constant.variable) write(start_of(constant.variable), {constant.value});
    }
  }

  Prediction run(const Input& input) {
    if (program_.traits.has(Trait::Crowd)) {
      for (Word invocation = 0; invocation < program_.invocations(); ++invocation) run_invocation(invocation);
    } else {
      run_invocation(input.arguments[kInvocation]);
    }
    for (const auto& [key, words] : input.buffers) {
      prediction_.buffers[key] = read({memory_[key.first][key.second].data(), words.size()}, words.size());
    }
    return std::move(prediction_);
  }

 private:
  using Cell = std::optional<Word>;  // Empty until it is written.
  using Cells = std::vector<Cell>;
  enum class Flow : uint8_t { Next, Break, Continue, Return };

  void run_invocation(Word invocation) {
    const Word x = program_.workgroup_size[0], y = program_.workgroup_size[1];
    write(start_of(program_.invocation_index), {invocation});
    write(start_of(program_.invocation_id), {invocation % x, invocation / x % y, invocation / x / y});
    steps_ = 0;
    execute(program_.functions.back().body);
  }

  // --- Memory

  struct Location {
    Cell* cells = nullptr;
    size_t room = 0;  // The words from there to the end of the range. With none, a read is zero and a write is lost.
    bool is_left_to_device = false;
    bool is_uncertain = false;  // What is in range of it may be kept, or be treated as out of bounds.

    Location after(uint64_t words) const {
      if (words >= room) return {nullptr, 0, is_left_to_device};
      return {cells + words, static_cast<size_t>(room - words), is_left_to_device, is_uncertain};
    }
  };

  Location start_of(const Variable* variable, Word descriptor = 0) {
    Cells& cells = memory_[variable->number][descriptor];
    return {cells.data(), cells.size() - (variable->has_descriptor() ? kCanaryWords : 0)};
  }

  static Word read(const Location& place) {
    require(!place.room || (place.cells->has_value() && !place.is_uncertain));
    return place.room ? **place.cells : 0;
  }

  // A device may split an access that crosses the end of a range, or fail all of it.
  static Words read(const Location& place, size_t count) {
    require(!place.room || place.room >= count);
    Words words(count);
    for (size_t i = 0; i < count; ++i) words[i] = read(place.after(i));
    return words;
  }

  static void write(const Location& place, const Words& words) {
    require(!place.room || (place.room >= words.size() && !place.is_uncertain));
    if (place.room) std::ranges::copy(words, place.cells);
  }

  // `start` is where the array is.
  static Word length(const Type& array, const Location& start) {
    return array.sizing == Sizing::Runtime ? static_cast<Word>(start.room / array.parts[0]->words()) : array.length;
  }

  // Whether the device's robustness, and not the policy, says what this bad index does.
  bool is_left_to_device(const Expression& array, Word index, Word count) const {
    const bool is_robust = program_.traits.has(Trait::Robust);
    if (array.type->shape == Shape::Descriptors) return false;
    if (array.variable->is_image()) return is_robust;
    if (array.variable->space == Space::Uniform) return is_robust && array.type == array.variable->type->parts.back();
    return (is_robust || by_device_) && array.type->sizing == Sizing::Runtime && index == count &&
           policy_ == Policy::Zero && !array.type->parts[0]->is_scalar();
  }

  Location locate(const Expression& place) {
    if (place.op == Op::Variable) return start_of(place.variable);
    const Expression& outer = place.operands[0];
    const Location start = locate(outer);
    if (place.op == Op::Member) return start.after(outer.type->offset_of(place.value));

    const Expression& chooser = place.operands[1];
    Word index = evaluate(chooser);
    const Word count = length(*outer.type, start);
    prediction_.indexings.push_back({&place, statement_, call_path_, index, index >= count});
    prediction_.strayed |= index >= count;
    prediction_.needs_widening |= chooser.op == Op::Cast8 && chooser.type == &kUint && index > INT8_MAX;
    if (index >= count && is_left_to_device(outer, index, count)) {
      Location loose = place.variable->is_image() ? Location{} : start.after(uint64_t{index} * place.type->words());
      // Unless the application asked for robustness, atomics keep their checks, and so may the accesses beside them.
      const auto has_atomic = [&](const Function& each) { return has_atomic_on(each.body, place.variable); };
      loose.is_left_to_device = program_.traits.has(Trait::Robust);
      loose.is_uncertain = !loose.is_left_to_device && std::ranges::any_of(program_.functions, has_atomic);
      return loose;
    }
    if (index >= count && (count == 0 || policy_ == Policy::Zero)) return {};
    index = std::min(index, count - 1);
    if (outer.type->shape == Shape::Descriptors) return start_of(place.variable, index);
    return start.after(uint64_t{index} * place.type->words());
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
      case Op::Length: return length(*expression.operands[0].type, locate(expression.operands[0]));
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
    const Location cell = locate(place);
    // Robustness does not say what an atomic out of range gives.
    require(statement.action != Action::Atomic || cell.room || !cell.is_left_to_device);
    const Word old = read(cell), value = evaluate(statement.operands[1]);
    if (statement.op != Op::CompareSwap) {
      write(cell, {static_cast<Word>(calculate(statement.op, place.type, old, value))});
    } else if (const Word replacement = evaluate(statement.operands[2]); old == value) {
      write(cell, {replacement});
    }
    return old;
  }

  Word call(const Statement& statement) {
    std::vector<std::pair<Location, const Variable*>> results;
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
          std::ranges::fill(memory_[statement.variable->number][0], std::nullopt);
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
        *start_of(program_.checksum).cells =
            read(start_of(program_.checksum)) * kChecksumFactor + evaluate(operands[0]);
        break;
      case Action::Atomic: *start_of(statement.variable).cells = update(statement); break;
      case Action::Call: *start_of(statement.variable).cells = call(statement); break;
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
  bool by_device_;
  std::vector<std::vector<Cells>> memory_;  // By variable and descriptor. Nothing recurses, so one of each will do.
  Prediction prediction_;
  const Statement* statement_ = nullptr;
  size_t call_path_ = 0;
  Word returned_ = 0;
  int steps_ = 0;
};

}  // namespace

Word runtime_length(const Variable& variable, size_t words) {
  const Type& type = *variable.resource();
  return static_cast<Word>((words - kCanaryWords - type.words()) / type.runtime_array()->parts[0]->words());
}

std::optional<Prediction> predict(const Program& program, const Input& input, Policy policy, bool by_device) {
  try {
    return Interpreter(program, input, policy, by_device).run(input);
  } catch (const Undefined&) {
    return std::nullopt;
  }
}

}  // namespace spvguard::property
