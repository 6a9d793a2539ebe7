// Writes the command's results to stdout, and its messages and progress to stderr.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace spvguard::cli {

// Writes to stdout. Throws if that fails, so that a full disk is never taken for success.
void print(std::string_view text);

// Erases the progress line, and writes "spvguard: TEXT" to stderr as one line with control characters escaped.
void print_message(std::string_view text);

// Keeps one line up to date, a few times a second, if stderr is a terminal.
void show_progress(std::string_view text);
void clear_progress();

// Asks on stderr until the user types one of the answers or its first letter, and returns that letter. Returns zero at
// the end of the input.
char ask(std::string_view question, std::initializer_list<std::string_view> answers);

// With spaces up to that width, and at least one.
std::string padded(std::string text, size_t width);

// "1 module", "2 modules".
std::string pluralize(uint64_t count, std::string_view noun);

}  // namespace spvguard::cli
