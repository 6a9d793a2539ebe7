// Random expressions, of the kinds that the range analysis reasons about. Only `limit` and `specialized` give
// constants, because glslang refuses a constant index that is out of bounds.
#pragma once

#include <functional>
#include <optional>

#include "tests/property/program.h"
#include "tests/property/random.h"

namespace spvguard::property {

class Expressions {
 public:
  using Filter = std::function<bool(const Variable&)>;

  Expressions(const Program& program, Random& random) : program_(program), random_(random) {}

  // What the expressions may use at this point of the program.
  struct Scope {
    std::vector<const Variable*> variables;
    std::vector<Expression> subjects;  // What was compared or counted lately, and so is worth indexing with.
  } scope;

  const Type* integer_type() { return random_.percent(55) ? &kUint : &kInt; }
  Word constant();
  Op comparison();

  Expression argument();
  Expression subject();
  Expression specialized();  // Made of specialization constants and literals alone.
  Expression bounded();      // Has a small range, which its form shows.
  Expression limit();        // What a shader might compare an index with.
  Expression value(int depth);
  Expression condition(int depth);  // Adds what it compares to the subjects.

  Expression runtime_array();
  // A part of `object` that has the type, or any scalar in it.
  Expression part_of(Expression object, const Type* type, int depth);
  std::optional<Expression> place(const Type* type, const Filter& allows, int depth);
  std::optional<Expression> local_scalar();  // A variable that may be assigned.

 private:
  Expression leaf(int depth);
  Expression operand(int depth);
  Expression arithmetic(int depth);
  Expression push_constant();
  Expression descriptor_index(const Type& array);
  Expression index_into(const Expression& array, int depth);

  const Program& program_;
  Random& random_;
};

}  // namespace spvguard::property
