// What the command prints and says.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spvguard::cli {

// Writes to stdout. Throws if that fails, so that a full disk is never taken for success.
void print(std::string_view text);

// Writes to stderr "spvguard: TEXT" as one printable line, in place of the progress line.
void print_message(std::string_view text);

// Keeps one line up to date, a few times a second, if stderr is a terminal.
void show_progress(std::string_view text);
void clear_progress();

// "1 module", "2 modules".
std::string pluralize(uint64_t count, std::string_view noun);

}  // namespace spvguard::cli
