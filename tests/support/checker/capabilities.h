// What SPIRV-Headers' grammar says of capabilities.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::test::checker {

// Whether declaring `declared` also declares `capability`, directly or through others.
bool implies(Word declared, Word capability);

std::string capability_name(Word capability);

}  // namespace spvguard::test::checker
