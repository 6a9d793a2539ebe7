// Generates a program's functions and statements.
#include "tests/property/generator.h"

#include <utility>

#include "tests/property/expressions.h"

namespace spvguard::property {
namespace {

constexpr int kMaxNesting = 3;
constexpr std::array kTraitsWithStatements{
    Trait::BufferArray,   Trait::Image,  Trait::Crowd,        Trait::LongCopy,
    Trait::NarrowIndices, Trait::Robust, Trait::DeviceGuards, Trait::HarmlessOverreads,
    Trait::Specialized};

bool any_variable(const Variable&) { return true; }
Expression last_member(const Expression& block) { return member(block, block.type->parts.size() - 1); }

class Generator {
 public:
  Generator(Program& program, Random& random) : program_(program), random_(random), make_(program, random) {}

  void generate(int size) {
    const std::vector<const Variable*> globals = make_.scope.variables = generate_globals(program_, random_);
    for (Word left = random_.below(3); left > 0; --left) add_function(size / 5, random_.between(1, 3));
    add_function(size * 4 / 5, 0);

    Function main{"main"};
    main.body = nested([&] {
      const Expression chosen = member(whole(program_.arguments), kInvocation);
      const Expression own = whole(program_.invocation_index);
      if (!program_.outputs) add({Action::If, {binary(Op::NotEqual, own, chosen)}, {{Action::Return}}});
      add(assign(whole(program_.checksum), Op::Replace, literal(&kUint, 0)));
      for (const Variable* global : globals) fill(global);
      add_call(program_.functions.back());
      for (const Variable* global : globals) read_back(global);
      const Expression result =
          program_.outputs ? element(member(whole(program_.outputs), 0), own) : member(whole(globals[0]), 0);
      add(assign(result, Op::Xor, whole(program_.checksum)));
    });
    program_.functions.push_back(std::move(main));
  }

 private:
  // --- Blocks and variables

  void add(Statement statement) { block_.push_back(std::move(statement)); }

  Block nested(const std::function<void()>& add_statements) {
    const Expressions::Scope scope = make_.scope;
    Block outer = std::exchange(block_, {});
    ++nesting_;
    add_statements();
    --nesting_;
    make_.scope = scope;
    return std::exchange(block_, std::move(outer));
  }

  Expression bring_into_scope(const Variable* variable) {
    make_.scope.variables.push_back(variable);
    if (variable->type->is_scalar()) make_.scope.subjects.push_back(whole(variable));
    return whole(variable);
  }

  const Variable* new_local(const Type* type) { return add_variable(program_, type, Space::Function); }

  Expression add_local(const Expression& value) {
    const Variable* variable = new_local(value.type);
    add(declare(variable, value));
    return bring_into_scope(variable);
  }

  void for_each_scalar(const Expression& object, const std::function<void(const Expression&)>& visit) {
    if (object.type->is_scalar()) return visit(object);
    if (object.type->is_struct()) {
      for (size_t i = 0; i < object.type->parts.size(); ++i) for_each_scalar(member(object, i), visit);
      return;
    }
    const Variable* variable = new_local(&kUint);
    const Expression counter = whole(variable);
    add(declare(variable, literal(&kUint, 0)));
    add({Action::For,
         {binary(Op::Less, counter, length_of(object))},
         nested([&] { for_each_scalar(element(object, counter), visit); }),
         {assign(counter, Op::Add, literal(&kUint, 1))}});
  }

  void fill(const Variable* variable) {
    if (variable->has_descriptor()) return;
    const Variable* next = new_local(&kUint);
    add(declare(next, make_.bounded()));
    for_each_scalar(whole(variable), [&](const Expression& scalar) {
      add(assign(whole(next), Op::Add, literal(&kUint, 1)));
      add(assign(scalar, Op::Replace, whole(next)));
    });
  }

  void read_back(const Variable* variable) {
    if (!variable->has_descriptor())
      for_each_scalar(whole(variable), [&](const Expression& each) { add(observe(each)); });
  }

  void add_function(int size, Word parameter_count) {
    Function function{"f" + std::to_string(program_.functions.size())};
    budget_ = size;
    function.body = nested([&] {
      for (Word i = 0; i < parameter_count; ++i) {
        // The order in which several results are copied back is not defined.
        const char* qualifier = i == 0 && random_.percent(60) ? "inout" : random_.pick({"in", "const in"});
        const Type* type = random_.percent(30) ? pick_composite(program_, random_) : make_.integer_type();
        function.parameters.push_back(add_variable(program_, type, Space::Function, "", qualifier));
        bring_into_scope(function.parameters.back());
      }
      const Variable* object = random_.percent(40) ? new_local(pick_composite(program_, random_)) : nullptr;
      if (object) {
        add({.action = Action::Declare, .variable = object});
        fill(object);
        bring_into_scope(object);
      }
      if (parameter_count == 0) add_one_for_each_trait();
      while (budget_ > 0) add_statement();
      if (object) read_back(object);
      add({Action::Return, {cast(&kUint, make_.value(1))}});
    });
    program_.functions.push_back(std::move(function));
  }

  // --- Simple statements

  // A read of the table, at an index that ends in a literal for `aim_probes` to set.
  void add_probe(const Expression& index) {
    add(observe(element(member(whole(program_.table), 1), binary(Op::Add, index, 0))));
  }

  void add_scalar_update() {
    const std::optional<Expression> scalar = make_.local_scalar();
    if (!scalar) return;
    const Op op = random_.pick({Op::Replace, Op::Replace, Op::Add, Op::Subtract, Op::And, Op::Multiply});
    add(assign(*scalar, op, random_.percent(50) ? make_.limit() : make_.value(1)));
    make_.scope.subjects.push_back(*scalar);
  }

  void add_atomic(const Expression& place) {
    const Op op = random_.pick({Op::Add, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max, Op::Replace, Op::CompareSwap});
    Statement atomic{.action = Action::Atomic, .operands = {place}, .op = op, .variable = new_local(place.type)};
    for (int left = op == Op::CompareSwap ? 2 : 1; left > 0; --left) {
      atomic.operands.push_back(cast(place.type, make_.value(1)));
    }
    if (place.variable->is_constant) {
      // It changes nothing, and still has the other accesses promoted.
      atomic.op = Op::Or;
      atomic.operands = {place, literal(place.type, 0)};
    }
    add(atomic);
    add(observe(bring_into_scope(atomic.variable)));
  }

  void add_access(const Expression& place) {
    const Variable& variable = *place.variable;
    const Word choice = random_.below(100);
    if (choice >= 45 && choice < 65 && variable.takes_atomics()) return add_atomic(place);
    if (choice < 45 || !variable.is_writable()) return add(observe(place));
    const Op op = variable.is_image() ? Op::Replace : random_.pick({Op::Replace, Op::Replace, Op::Add, Op::Xor});
    add(assign(place, op, make_.value(1)));
  }

  // An atomic in the source or the target makes promotion split the copy.
  void add_copy() {
    const Type* type = pick_composite(program_, random_);
    const std::optional<Expression> source = make_.place(type, any_variable, 1);
    const std::optional<Expression> target = make_.place(type, &Variable::is_writable, 1);
    if (!source) return;
    const Expression& touched = target && random_.percent(50) ? *target : *source;
    if (touched.variable->takes_atomics() && random_.percent(60)) add_atomic(make_.part_of(touched, nullptr, 0));
    if (target && random_.percent(75)) return add(assign(*target, Op::Replace, *source));
    add(observe(make_.part_of(add_local(*source), nullptr, 1)));
  }

  void add_call(const Function& callee) {
    Statement call{.action = Action::Call, .variable = new_local(&kUint), .callee = &callee};
    for (const Variable* parameter : callee.parameters) {
      const bool writes = parameter->qualifier == "inout";
      std::optional<Expression> argument;
      if (writes || !parameter->type->is_scalar()) {
        argument = make_.place(
            parameter->type, [&](const Variable& each) { return !writes || each.is_writable(); }, 1);
        if (!argument) return;
        if (argument->type->is_scalar()) make_.scope.subjects.push_back(*argument);
      }
      call.operands.push_back(argument ? *argument : cast(parameter->type, make_.value(1)));
    }
    add(call);
    add(observe(whole(call.variable)));
  }

  Expression array_of_chosen_buffer() {
    return last_member(make_.part_of(whole(program_.bank), program_.bank->resource(), 0));
  }

  // Runs `add_body` with a counter that goes from 0 to below `count`.
  void add_short_loop(const Expression& count, const std::function<void(const Expression&)>& add_body) {
    const Expression counter = add_local(literal(make_.integer_type(), 0));
    add({Action::For,
         {binary(Op::Less, counter, count)},
         nested([&] { add_body(counter); }),
         {assign(counter, Op::Add, literal(&kUint, 1))}});
  }

  // a[i + k] for a few small k, which may share one test of i. Where i is a little below zero, some are in bounds.
  void add_neighbours() {
    const Expression array = program_.bank && random_.percent(35) ? array_of_chosen_buffer() : make_.runtime_array();
    const Expression first = cast(make_.integer_type(), make_.argument());
    const Expression base = random_.percent(60) ? first : add_local(binary(Op::Multiply, first, random_.between(1, 3)));
    const auto access = [&](const Expression& index) {
      const Expression place = make_.part_of(element(array, index), nullptr, 0);
      random_.percent(65) ? add(observe(place)) : add_access(place);
    };
    if (random_.percent(30)) {
      return add_short_loop(literal(&kUint, random_.between(2, 9)),
                            [&](const Expression& counter) { access(binary(Op::Add, base, counter)); });
    }
    for (Word left = random_.between(2, 4); left > 0; --left) {
      const Word distance = random_.percent(70) ? random_.below(4) : random_.below(10);
      access(distance == 0 ? base : binary(random_.percent(85) ? Op::Add : Op::Subtract, base, distance));
    }
  }

  // A robust device may give a load the value that was stored to the same place out of bounds.
  void add_store_and_load() {
    const Expression place = make_.part_of(element(make_.runtime_array(), make_.argument()), nullptr, 0);
    if (!place.variable->is_writable()) return add(observe(place));
    const Statement store = assign(place, Op::Replace, binary(Op::Or, make_.subject(), 1));
    if (random_.percent(25)) {
      return add_short_loop(literal(&kUint, 2), [&](const Expression&) {
        add(observe(place));
        add(store);
      });
    }
    add(store);
    random_.percent(70) ? add(observe(place)) : add({Action::If, {make_.condition(0)}, {observe(place)}});
  }

  // Only the values of specialization constants can prove these.
  void add_specialized_probe() {
    const Word choice = random_.below(100);
    if (choice < 20) return add_probe(make_.specialized());
    if (choice < 35) return add_probe(element(whole(program_.invocation_id), literal(&kUint, 0)));
    if (choice < 75)
      return add_probe(
          binary(random_.pick({Op::Add, Op::Subtract, Op::Multiply}), make_.bounded(), make_.specialized()));
    add_short_loop(whole(program_.spec_constants[random_.pick({kLengthId, kSmallId})].variable),
                   [&](const Expression& counter) { add_probe(counter); });
  }

  // --- Statements for the traits

  // A whole array goes out of a buffer and back, next to an atomic.
  void add_long_copy() {
    const auto row = [&] { return *make_.place(program_.long_array, &Variable::has_descriptor, 0); };
    add_atomic(make_.part_of(row(), nullptr, 0));
    const Expression copy = add_local(row()), target = row();
    read_back(copy.variable);
    if (target.variable->is_writable()) add(assign(target, Op::Replace, copy));
  }

  // The same low bits as a signed and as an unsigned index. Only the larger of the small inputs set the top one.
  void add_narrow_reads() {
    const Expression bits = add_local(binary(Op::Multiply, make_.argument(), 25));
    const Op narrow = random_.percent(85) ? Op::Cast8 : Op::Cast16;
    const auto read = [&](const Type* type) {
      return element(member(whole(program_.bytes), 1), {narrow, type, {cast(type, bits)}});
    };
    const bool signed_first = random_.percent(50);
    add(observe(binary(Op::Subtract, read(signed_first ? &kInt : &kUint), read(signed_first ? &kUint : &kInt))));
  }

  // The element in which a range ends, where a device's robustness decides the result.
  void add_access_at_end() {
    const Expression items = last_member(whole(&program_.variables[1]));
    const Expression near_end = binary(Op::Subtract, length_of(items), binary(Op::And, make_.argument(), 1));
    const Expression part = make_.part_of(element(items, near_end), nullptr, 0);
    add(observe(part));
    if (random_.percent(40)) add_access(part);
  }

  // The sums come out the same in any order, but what an addition returns does not.
  void add_to_sums() {
    const Expression sum = make_.part_of(member(whole(program_.outputs), 1), nullptr, 1);
    add({.action = Action::Atomic,
         .operands = {sum, cast(&kUint, make_.value(1))},
         .op = Op::Add,
         .variable = new_local(&kUint)});
  }

  void add_statement_for(Trait trait) {
    switch (trait) {
      case Trait::BufferArray: return add_access(make_.part_of(array_of_chosen_buffer(), nullptr, 1));
      case Trait::Image: return add_access(make_.part_of(whole(program_.image), nullptr, 1));
      case Trait::Crowd: return add_to_sums();
      case Trait::LongCopy: return add_long_copy();
      case Trait::NarrowIndices: return add_narrow_reads();
      case Trait::Specialized: return add_specialized_probe();
      case Trait::HarmlessOverreads: return add_neighbours();
      case Trait::DeviceGuards:
        add_neighbours();
        if (random_.percent(30)) add_access_at_end();
        return add_store_and_load();
      default:
        add_access_at_end();
        return add(observe(element(last_member(whole(program_.constants)), make_.argument())));
    }
  }

  // They come first, where no early return skips them.
  void add_one_for_each_trait() {
    for (const Trait trait : kTraitsWithStatements) {
      if (!program_.traits.has(trait)) continue;
      --budget_;
      add_statement_for(trait);
    }
  }

  // --- Control flow

  void add_statements(Word most) {
    for (Word left = random_.between(1, most); left > 0; --left) add_statement();
  }

  Statement exit() {
    if (loops_ > 0 && random_.percent(85)) return {random_.pick({Action::Break, Action::Continue})};
    return {Action::Return, {cast(&kUint, make_.subject())}};
  }

  void add_exit() {
    const Expression test = make_.condition(1);
    // An early return leaves much of the program unrun, unless it is rare.
    const bool is_rare = loops_ == 0 && random_.percent(60);
    add({Action::If, {is_rare ? binary(Op::Greater, cast(&kUint, make_.subject()), 20) : test}, {exit()}});
    add_probe(make_.subject());
  }

  void add_if() {
    const auto arm = [&] {
      if (random_.percent(25)) add_scalar_update();
      add_probe(make_.subject());
      if (random_.percent(60)) add_statements(2);
    };
    add({Action::If,
         {make_.condition(random_.pick({0, 1, 1, 2}))},
         nested(arm),
         random_.percent(50) ? nested(arm) : Block{}});
    if (random_.percent(40)) add_probe(make_.subject());
  }

  Expression array_of_unknown_length() {
    for (const Variable* each : make_.scope.variables) {
      if (each->type->sizing == Sizing::SpecConstant && random_.percent(40)) return whole(each);
    }
    return make_.runtime_array();
  }

  Expression length_for(const Expression& array) {
    if (random_.percent(15)) return length_of(array_of_unknown_length());
    return array.type->sizing == Sizing::SpecConstant ? whole(program_.spec_constants[kLengthId].variable)
                                                      : length_of(array);
  }

  // The shader checks an index against a length, and may get that wrong.
  void add_own_check() {
    const Expression array = array_of_unknown_length();
    const bool checks_length = random_.percent(25);
    Expression index = checks_length         ? make_.bounded()
                       : random_.percent(60) ? add_local(make_.value(1))
                                             : make_.argument();
    const Type* type = make_.integer_type();
    const Expression test =
        checks_length ? binary(random_.pick({Op::Greater, Op::GreaterEqual, Op::NotEqual}), length_for(array), index)
                      : binary(random_.pick({Op::Less, Op::Less, Op::LessEqual}), cast(type, index), length_for(array));
    add({Action::If, {test}, nested([&] {
           if (random_.percent(20)) add_scalar_update();
           add_access(make_.part_of(element(array, index), nullptr, 0));
         })});
  }

  void add_switch() {
    const Expression selector = random_.percent(50) ? make_.subject() : make_.bounded();
    Statement choice{Action::Switch, {selector}};
    const Word count = random_.between(2, 4), fallback = random_.below(count + 1), first = random_.near(0, 1);
    for (Word i = 0; i < count; ++i) {
      Statement& each = choice.body.emplace_back(Statement{Action::Case});
      if (i != fallback) each.operands = {literal(selector.type, first + i)};
      each.body = nested([&] {
        add_statement();
        add(observe(literal(&kUint, i)));
        if (random_.percent(70)) add({Action::Break});
      });
    }
    add(choice);
  }

  struct Counting {
    Expression counter, test;
    Statement step;
  };

  // Declares a counter. With most inputs it ends its loop soon, perhaps by wrapping.
  Counting add_counter() {
    const Type* type = make_.integer_type();
    const Word choice = random_.below(100), origin = random_.percent(12) ? random_.edge() : 0;
    const auto moved = [&](const Expression& value) { return origin ? binary(Op::Add, value, origin) : value; };
    const Expression low = moved(random_.percent(75) ? literal(&kUint, random_.pick({0U, 0U, 1U})) : make_.bounded());
    const Expression high = moved(random_.percent(70) ? literal(&kUint, random_.between(1, 9)) : make_.limit());
    const Expression counter = add_local(cast(type, choice < 55 ? low : high));
    const auto counting = [&](Op comparison, const Expression& limit, Op step, Word amount) {
      return Counting{counter, binary(comparison, counter, limit), assign(counter, step, literal(type, amount))};
    };
    const Word stride = random_.pick({1U, 1U, 1U, 2U, 3U});
    if (choice < 32) return counting(Op::Less, high, Op::Add, stride);
    if (choice < 44) return counting(Op::LessEqual, high, Op::Add, stride);
    if (choice < 50) return counting(Op::NotEqual, binary(Op::Add, low, random_.below(9)), Op::Add, 1);
    if (choice < 55) return counting(Op::Less, length_of(make_.runtime_array()), Op::Add, stride);
    if (choice < 70) return counting(Op::Greater, low, Op::Subtract, type == &kInt ? stride : 1);
    if (choice < 85 && type == &kInt) return counting(Op::GreaterEqual, low, Op::Subtract, stride);
    if (choice < 92 && type == &kUint) return counting(Op::LessEqual, high, Op::Subtract, stride);
    return counting(Op::Greater, literal(type, 0), Op::ShiftRight, 1);
  }

  void add_loop(const Counting& counting, const std::function<void()>& add_body) {
    const Word form = random_.below(100);
    const bool tests_last = form < 15, tests_inside = form >= 88;
    Statement loop{tests_last ? Action::DoWhile : Action::For};
    if (!tests_last) loop.tail = {counting.step};
    ++loops_;
    Expression test = counting.test;
    if (random_.percent(12)) test = binary(Op::LogicalAnd, test, make_.condition(0));
    if (!tests_inside) loop.operands = {test};
    make_.scope.subjects.push_back(counting.counter);
    loop.body = nested([&] {
      if (tests_inside) add({Action::If, {{Op::Not, &kBool, {test}}}, {{Action::Break}}});
      if (form < 7) add(counting.step);
      add_body();
      if (form >= 7 && tests_last) add(counting.step);
    });
    --loops_;
    add(loop);
  }

  void add_counted_loop() {
    const Counting counting = add_counter();
    add_loop(counting, [&] {
      if (random_.percent(50)) add_probe(make_.subject());
      add_statements(3);
      if (random_.percent(50)) add_probe(random_.percent(50) ? counting.counter : make_.subject());
    });
    if (random_.percent(50)) add_probe(counting.counter);
  }

  Expression streaming_index(const Expression& base, const Expression& counter) {
    const Word choice = random_.below(100);
    if (choice < 10) return counter;
    if (choice < 20) return element(make_.runtime_array(), binary(Op::Add, base, counter));
    Expression term = counter;
    if (choice < 35) term = binary(random_.pick({Op::Multiply, Op::And, Op::Add}), term, random_.between(1, 3));
    if (choice >= 90) term = make_.bounded();
    return choice % 5 == 0 ? binary(Op::Add, term, base) : binary(choice % 7 == 0 ? Op::Subtract : Op::Add, base, term);
  }

  // The kind of loop that gets a copy with no checks: small, over runtime arrays, with values that live past it.
  void add_streaming_loop() {
    const Expression array = make_.runtime_array();
    const Expression base = random_.percent(50)   ? make_.argument()
                            : random_.percent(50) ? add_local(binary(Op::Subtract, length_of(array), make_.bounded()))
                                                  : add_local(make_.value(1));
    const Expression total = add_local(literal(&kUint, 1));
    const Counting counting = add_counter();
    add_loop(counting, [&] {
      for (Word left = random_.between(1, 3); left > 0; --left) {
        const Expression index = make_.part_of(streaming_index(base, counting.counter), nullptr, 0);
        const Expression place =
            make_.part_of(element(random_.percent(75) ? array : make_.runtime_array(), index), nullptr, 0);
        random_.percent(70) ? add(assign(total, random_.pick({Op::Add, Op::Replace}), place)) : add_access(place);
        if (random_.percent(12)) add({Action::If, {make_.condition(0)}, {exit()}});
        if (random_.percent(6)) add_scalar_update();
      }
    });
    add(observe(total));
    if (random_.percent(60)) add(observe(counting.counter));
  }

  void add_statement() {
    --budget_;
    const Trait trait = random_.pick({Trait::Image, Trait::Image, Trait::BufferArray, Trait::Crowd});
    if (program_.traits.has(trait) && random_.percent(20)) return add_statement_for(trait);
    const Word choice = random_.below(nesting_ <= kMaxNesting && budget_ > 0 ? 100 : 60);
    if (choice < 13) return add_probe(make_.value(2));
    if (choice < 15) return add_specialized_probe();
    if (choice < 18) return add_neighbours();
    if (choice < 19) return add_store_and_load();
    if (choice < 30) return add_access(*make_.place(nullptr, any_variable, 2));
    if (choice < 36) return add_probe(add_local(random_.percent(20) ? make_.limit() : make_.value(2)));
    if (choice < 43) return add_scalar_update();
    if (choice < 50) return add_copy();
    if (choice < 55 && !program_.functions.empty()) {
      return add_call(program_.functions[random_.below(program_.functions.size())]);
    }
    if (choice < 60) return add_exit();
    if (choice < 72) return add_if();
    if (choice < 78) return add_own_check();
    if (choice < 81) return add_switch();
    choice < 91 ? add_counted_loop() : add_streaming_loop();
  }

  Program& program_;
  Random& random_;
  Expressions make_;
  Block block_;
  int budget_ = 0, nesting_ = 0, loops_ = 0;
};

}  // namespace

Program generate_program(Random& random, int size, Traits traits) {
  Program program;
  program.traits = traits;
  Generator(program, random).generate(size);
  return program;
}

}  // namespace spvguard::property
