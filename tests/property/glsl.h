// Writes a program as GLSL.
#pragma once

#include <map>
#include <string>

#include "tests/property/program.h"

namespace spvguard::property {

struct Source {
  std::string text;  // All but the #version line.
  std::map<const Statement*, uint32_t> lines;
};

Source to_glsl(const Program& program);

}  // namespace spvguard::property
