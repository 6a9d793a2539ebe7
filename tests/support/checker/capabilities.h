// What SPIRV-Headers' grammar says of capabilities.
#pragma once

#include <string>

#include "core/words.h"

namespace spvguard::test::checker {

// Whether declaring `declared` also declares `capability`, directly or through others.
bool implies(Word declared, Word capability);

std::string capability_name(Word capability);

}  // namespace spvguard::test::checker
