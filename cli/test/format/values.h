// Lists of typed numbers: what a test puts into memory, and what it expects there afterwards.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/test/format/directive.h"

namespace spvguard::runner {

// `Inferred` is 32 bits wide, and a float, signed or unsigned by how the number is written.
enum class Type : uint8_t { U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64, Inferred };

size_t size_of(Type type);
bool is_float(Type type);

// How a result must compare with an expected value.
enum class Relation : uint8_t { Equal, AtMost, AtLeast, Less, Greater };

struct Value {
  Type type = Type::U32;
  std::vector<uint64_t> choices;  // Bit patterns. An input has one; an expected value with none allows anything.
  std::string address_of;         // If it names a buffer, the value is that buffer's address plus the one choice.
  Relation relation = Relation::Equal;
  bool looks_whole = false;  // It is an integer only because it was written without a point.
};

// A result may be off by as much as any one of them allows.
struct Tolerance {
  double absolute = 0, relative = 0;
  uint32_t ulps = 0;  // Steps between neighbouring values of the type.
};

using Values = std::vector<Value>;
using Bytes = std::string;

// Both take the directive's values. `type` holds until the list names another.
Values read_inputs(Directive& directive, Type type = Type::Inferred);
Values read_expected(Directive& directive, Type type = Type::Inferred);

// The same where each value has a type of its own. `types_for` gives those of the first so many.
Values read_typed(Directive& directive, bool are_expected, const std::function<std::vector<Type>(size_t)>& types_for);

// Turns an integer of 32 bits into the float of that size.
void make_float(Value& value);

// Takes the options tolerance, relative and ulps.
Tolerance read_tolerance(Directive& directive);

// Takes the option `type`.
Type read_type(Directive& directive, Type fallback);

// From reflection's name for a scalar. A boolean is 32 bits wide.
std::optional<Type> type_named(std::string_view scalar);

size_t size_of(const Values& values);

// Packs inputs with no padding. An address gives only its offset.
Bytes to_bytes(const Values& values);

// The bits of a value of `type` at the start of `bytes`.
uint64_t bits_at(std::string_view bytes, Type type);
double to_number(Type type, uint64_t bits);
uint64_t half_bits(double number);

bool allows(const Value& expected, uint64_t bits, const Tolerance& tolerance);
std::string to_text(Type type, uint64_t bits);
std::string to_text(const Value& expected);

}  // namespace spvguard::runner
