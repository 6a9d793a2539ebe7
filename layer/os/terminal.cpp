// Asks the system whether the standard streams are a terminal.
#include "layer/os/terminal.h"

#include <unistd.h>

namespace spvguard {

bool stdin_is_terminal() { return isatty(STDIN_FILENO) != 0; }
bool stdout_is_terminal() { return isatty(STDOUT_FILENO) != 0; }
bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace spvguard
