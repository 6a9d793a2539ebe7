// A compute shader as a typed tree. Expressions have no side effects, so their order of evaluation never matters.
#pragma once

#include <spvguard/words.h>

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "tests/property/traits.h"

namespace spvguard::property {

enum class Shape : uint8_t { Scalar, Vector, Array, Struct, Descriptors };
enum class Sizing : uint8_t { Literal, SpecConstant, Runtime };

// Buffers have the scalar layout, so every object is its scalars in order, with no padding.
struct Type {
  Shape shape = Shape::Scalar;
  std::string name;                // Empty for an array.
  std::vector<const Type*> parts;  // The members, or the one type of the elements.
  Word length = 0;                 // Zero for a runtime array.
  Sizing sizing = Sizing::Literal;

  bool is_scalar() const { return shape == Shape::Scalar; }
  bool is_struct() const { return shape == Shape::Struct; }
  Word words() const;
  Word offset_of(size_t member) const;
  bool contains(const Type* part) const;
  const Type* runtime_array() const;  // The one that it is or ends with, or null.
};

inline const Type kBool{Shape::Scalar, "bool"}, kUint{Shape::Scalar, "uint"}, kInt{Shape::Scalar, "int"};

// clang-format off
enum class Space : uint8_t {
  Storage, Uniform,
  // An image is nested arrays of texels, with its last coordinate outermost. A sampled one's level is outside those.
  TexelBuffer, Image, LayeredImage, SampledImage,
  PushConstant, BuiltIn, SpecConstant, Workgroup, Private, Function,
};
// clang-format on

struct Variable {
  size_t number = 0;  // Its place in Program::variables, and a buffer's binding.
  std::string name;
  const Type* type = nullptr;
  Space space = Space::Function;
  std::string qualifier;        // Of a parameter.
  bool is_constant = false;     // Many invocations read it, so none may change it.
  bool is_unsized = false;      // An array of descriptors whose length only the layout has.
  bool is_non_uniform = false;  // An array of descriptors from which each invocation may choose its own.

  bool has_descriptor() const { return space <= Space::SampledImage; }
  bool is_image() const { return has_descriptor() && space >= Space::TexelBuffer; }
  bool is_descriptor_array() const { return type->shape == Shape::Descriptors; }
  bool takes_atomics() const;
  bool is_writable() const;
  Word descriptors() const { return is_descriptor_array() ? type->length : 1; }
  const Type* resource() const { return is_descriptor_array() ? type->parts[0] : type; }  // What one descriptor has.
};

// clang-format off
enum class Op : uint8_t {
  Variable, Member, Index,  // Places in memory.
  Literal, Length, Cast, Cast8, Cast16, Not, Conditional,
  Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual, LogicalAnd, LogicalOr,
  Min, Max, Clamp, Mix, BitfieldExtract,
  Replace, CompareSwap,  // What only an assignment or an atomic does.
};
// clang-format on

struct Expression {
  Op op = Op::Literal;
  const Type* type = nullptr;
  std::vector<Expression> operands;
  Word value = 0;                      // A literal's, or a member's number.
  const Variable* variable = nullptr;  // The one that a place is in.
};

Expression literal(const Type* type, Word value);
Expression whole(const Variable* variable);
Expression member(Expression object, size_t number);
Expression element(Expression array, Expression index);
Expression length_of(Expression array);  // As a uint.
Expression cast(const Type* type, Expression value);
// These cast `right` to the type of `left`.
Expression binary(Op op, Expression left, Expression right);
Expression binary(Op op, Expression left, Word right);

struct Function;

enum class Action : uint8_t {
  Declare,  // `variable`, with the operand as its value if there is one.
  Assign,   // The first operand gets `op` of itself and the second.
  Observe,  // Folds the operand into the checksum.
  Atomic,   // Declares `variable` as the result of `op` on the operands.
  Call,     // Declares `variable` as the result of `callee`.
  If,       // `body`, or else `tail`.
  For,      // While the operand holds, if there is one: `body`, and then the assignment in `tail`.
  DoWhile,
  Switch,  // Its body is cases.
  Case,    // The default has no operand.
  Break,
  Continue,
  Return,
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  Action action = Action::Break;
  std::vector<Expression> operands;
  Block body, tail;
  Op op = Op::Replace;
  const Variable* variable = nullptr;
  const Function* callee = nullptr;
};

Statement declare(const Variable* variable, Expression value);
Statement assign(Expression place, Op op, Expression value);
Statement observe(Expression value);

// Each but `main` returns a uint.
struct Function {
  std::string name;
  std::vector<const Variable*> parameters;
  Block body;
};

// The members of the push constants. Numbers for the program's use follow.
enum Argument : uint8_t {
  kInvocation,  // The one that runs, unless all do. The others return at once, so nothing races.
  kSlack,       // Zero in a calm input.
  kFirstNumber,
};

// The ids of the specialization constants.
enum SpecId : uint8_t {
  kLengthId,  // Of some arrays.
  kSmallId,
  kSignedId,  // Small, negative or near where arithmetic wraps.
  kWidthId,   // Of the workgroup. No variable has it.
  kSpecIds,
};

struct SpecConstant {
  const Variable* variable = nullptr;
  Word default_value = 0, value = 0;

  // Otherwise the pipeline does not mention it.
  bool is_given() const { return value != default_value; }
};

// Its parts point at each other, so it can be moved and not copied.
struct Program {
  Program() = default;
  Program(Program&&) = default;  // NOLINT(performance-noexcept-move-constructor): moving a deque allocates.

  std::deque<Type> types;
  std::deque<Variable> variables;
  std::deque<Function> functions;  // Callees first, and `main` last.

  Traits traits;
  std::array<Word, 3> workgroup_size{};
  Word invocations() const { return workgroup_size[0] * workgroup_size[1] * workgroup_size[2]; }
  std::array<SpecConstant, kSpecIds> spec_constants;

  const Variable *arguments = nullptr, *invocation_id = nullptr, *invocation_index = nullptr;
  const Variable* checksum = nullptr;  // Only Action::Observe adds to it, and nothing branches on it.
  const Variable* table = nullptr;     // Its middle member is the array that probes read.

  // Each is null without its trait.
  const Variable *bank = nullptr, *image = nullptr;  // `bank` is an array of buffers.
  const Variable* constants = nullptr;               // With robustness, a uniform block that ends in an array.
  const Variable* bytes = nullptr;                   // Its middle member is too long for a signed 8-bit index.
  const Variable* outputs = nullptr;                 // A checksum for each invocation, then sums that all add to.
  const Type* long_array = nullptr;
};

inline constexpr Word kTableLength = 128;
inline constexpr Word kChecksumFactor = 31;

}  // namespace spvguard::property
