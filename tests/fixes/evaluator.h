// Computes what a function of straight-line arithmetic returns, as the SPIR-V specification defines it. It shares no
// code with the core.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <variant>
#include <vector>

#include "tests/support/checker/parsed_module.h"

namespace spvguard::test {

// An integer is extended to 64 bits by its type's signedness.
using Scalar = std::variant<int64_t, double>;
// The components of a vector, or just one for a scalar.
using Value = std::vector<Scalar>;

// The function did something whose result SPIR-V or Vulkan leaves undefined, or leaves the precision of open.
struct UndefinedResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Calls the module's one function that returns a value. Specialization constants have their defaults. Throws
// std::logic_error for an instruction that it lacks, such as those that the fixes are meant to replace.
Value evaluate(const checker::ParsedModule& module, const std::vector<Value>& arguments);

}  // namespace spvguard::test
