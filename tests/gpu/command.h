// Runs `spvguard test` as a user would.
#pragma once

#include <string>

#include "tests/support/files.h"

namespace spvguard::test {

// Whether SPVGUARD_TEST_VALIDATION asks for the Khronos validation layer beneath ours.
bool validation_wanted();

// `arguments` and `variables` are shell text.
Finished spvguard_test(const std::string& arguments, const std::string& variables = "");

}  // namespace spvguard::test
