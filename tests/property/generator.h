// Generates a random program.
#pragma once

#include "tests/property/program.h"
#include "tests/property/random.h"

namespace spvguard::property {

// Adds the types and the globals to an empty program, and gives the globals that statements may use as they like.
std::vector<const Variable*> generate_globals(Program& program, Random& random);

// A type that can be copied whole, from those that the globals use.
const Type* pick_composite(const Program& program, Random& random);

// With no name, it gets one.
Variable* add_variable(Program& program, const Type* type, Space space, const std::string& name = "",
                       const std::string& qualifier = "");

// `size` is about how many statements it has, beside those that fill memory and read it back.
Program generate_program(Random& random, int size, Traits traits);

}  // namespace spvguard::property
