// The exception with which any part of the command reports bad usage or bad input.
#pragma once

#include <stdexcept>

namespace spvguard::cli {

// Unless something catches it first, main prints its message and exits with status 2.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace spvguard::cli
