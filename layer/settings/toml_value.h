// Writes a value as a profile would spell it.
#pragma once

#include <string>
#include <vector>

namespace spvguard::settings {

// A TOML string for one item, and an array of strings on one line for any other number. Bytes that cannot be printed
// are spelt out as \xNN.
std::string toml_value(const std::vector<std::string>& items);

}  // namespace spvguard::settings
