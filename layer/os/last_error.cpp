// Reads and restores errno.
#include "layer/os/last_error.h"

#include <cerrno>
#include <system_error>

namespace spvguard {

std::string last_error() { return std::generic_category().message(errno); }

PreserveLastError::PreserveLastError() noexcept : code_(errno) {}

PreserveLastError::~PreserveLastError() { errno = code_; }

}  // namespace spvguard
