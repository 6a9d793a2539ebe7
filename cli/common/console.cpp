// Writes to stdout and stderr, and keeps the progress line from mixing with either.
#include "cli/common/console.h"

#include <cerrno>
#include <chrono>
#include <iostream>
#include <system_error>

#include "layer/os/terminal.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Clock = std::chrono::steady_clock;

size_t progress_width = 0;
Clock::time_point next_update;

}  // namespace

void print(std::string_view text) {
  static const bool is_terminal = stdout_is_terminal();
  if (is_terminal) clear_progress();
  if (!(std::cout << text << std::flush)) throw std::system_error(errno, std::generic_category(), "standard output");
  // On a terminal, progress would land in the middle of an unfinished line.
  if (is_terminal && !text.ends_with('\n')) next_update = Clock::time_point::max();
}

void print_message(std::string_view text) {
  clear_progress();
  std::cerr << "spvguard: " + printable(text) + '\n';
}

void show_progress(std::string_view text) {
  static const bool is_terminal = stderr_is_terminal();
  if (!is_terminal || Clock::now() < next_update) return;
  next_update = Clock::now() + std::chrono::milliseconds(100);
  clear_progress();
  std::cerr << text;
  progress_width = text.size();
}

void clear_progress() {
  if (progress_width != 0) std::cerr << '\r' + std::string(progress_width, ' ') + '\r';
  progress_width = 0;
}

char ask(std::string_view question, std::initializer_list<std::string_view> answers) {
  for (std::string line; std::cerr << question && std::getline(std::cin, line);) {
    const std::string word = lower_case(trim(line));
    for (const std::string_view answer : answers) {
      if (word == answer || word == answer.substr(0, 1)) return answer.front();
    }
  }
  std::cerr << '\n';
  return 0;
}

std::string padded(std::string text, size_t width) {
  text.resize(std::max(width, text.size() + 1), ' ');
  return text;
}

std::string pluralize(uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace spvguard::cli
