// Starts the built `spvguard test`, with the validation layer if it is wanted.
#include "tests/gpu/command.h"

#include <cstdlib>

namespace spvguard::test {

bool validation_wanted() {
  const char* value = std::getenv("SPVGUARD_TEST_VALIDATION");
  return value != nullptr && std::string_view(value) == "1";
}

Finished spvguard_test(const std::string& arguments, const std::string& variables) {
  const std::string layers = validation_wanted() ? "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation " : "";
  return run_shell(layers + variables + " " + quote(SPVGUARD) + " test " + arguments);
}

}  // namespace spvguard::test
