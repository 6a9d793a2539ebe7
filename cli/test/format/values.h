// Lists of typed numbers: what a test puts into memory, and what it expects there afterwards.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/test/format/directive.h"

namespace spvguard::runner {

// `Inferred` is 32 bits wide, and a float, signed or unsigned by how the number is written.
enum class Type : uint8_t { U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64, Inferred };

size_t size_of(Type type);
bool is_float(Type type);

struct Value {
  Type type = Type::U32;
  std::vector<uint64_t> choices;  // Bit patterns. An input has one; an expected value with none allows anything.
  std::string address_of;         // If it names a buffer, the value is that buffer's address plus the one choice.
};

using Values = std::vector<Value>;
using Bytes = std::string;

// Both take the directive's values. `type` holds until the list names another.
Values read_inputs(Directive& directive, Type type = Type::Inferred);
Values read_expected(Directive& directive, Type type = Type::Inferred);

size_t size_of(const Values& values);

// Packs inputs with no padding. An address gives only its offset.
Bytes to_bytes(const Values& values);

// The bits of a value of `type` at the start of `bytes`.
uint64_t bits_at(std::string_view bytes, Type type);
double to_number(Type type, uint64_t bits);

bool allows(const Value& expected, uint64_t bits, double tolerance);
std::string to_text(Type type, uint64_t bits);
std::string to_text(const Value& expected);

}  // namespace spvguard::runner
