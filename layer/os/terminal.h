// Tells whether the standard streams are a terminal. Only the command uses it.
#pragma once

namespace spvguard {

bool stdin_is_terminal();
bool stdout_is_terminal();
bool stderr_is_terminal();

}  // namespace spvguard
