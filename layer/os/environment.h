// The process's environment variables. A privileged process is treated as having none.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace spvguard {

using Environment = std::map<std::string, std::string, std::less<>>;

// Whether this is a set-user-id program or the like. Whoever starts one must not choose the files that it writes.
bool is_privileged();

Environment current_environment();

// The variable's value, or an empty string.
std::string variable(const Environment& environment, std::string_view name);

// One variable of this process, or null if it is not set. Allocates no memory.
const char* current_variable(const char* name) noexcept;

}  // namespace spvguard
