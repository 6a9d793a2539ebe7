// Reads the environment through glibc.
#include "layer/os/environment.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>

namespace spvguard {

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

Environment current_environment() {
  Environment environment;
  if (is_privileged()) return environment;
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::string variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

const char* current_variable(const char* name) noexcept { return secure_getenv(name); }

}  // namespace spvguard
