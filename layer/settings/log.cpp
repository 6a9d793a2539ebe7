// Writes log lines, and remembers which have been written.
#include "layer/settings/log.h"

#include <xxhash.h>

#include <array>
#include <atomic>
#include <new>
#include <utility>

#include "layer/os/last_error.h"
#include "layer/os/text.h"
#include "layer/settings/schema.h"

namespace spvguard::settings {
namespace {

// Remembers the hashes of messages. A table of fixed size needs no lock and no destructor, so it is safe while the
// process exits, and it cannot grow. When it is nearly full, a message is repeated rather than lost.
bool is_new(std::string_view text) {
  constexpr size_t kProbes = 32;
  static std::array<std::atomic<uint64_t>, 8192> seen;
  const uint64_t hash = XXH3_64bits(text.data(), text.size()) | 1;
  for (size_t probe = 0; probe < kProbes; ++probe) {
    uint64_t held = 0;
    if (seen[(hash / 2 + probe) % seen.size()].compare_exchange_strong(held, hash)) return true;
    if (held == hash) return false;
  }
  return true;
}

}  // namespace

Logger::Logger(Level level, const std::string& file, const AllowedFolders& allowed) : level_(level) {
  if (file.empty() || level == Level::Off) return;
  OpenedOutput opened = open_output(file, allowed, OutputKind::Log);
  file_ = std::move(opened.file);
  if (file_.is_open()) return;
  const std::string reason = opened.refusal.empty() ? last_error() : opened.refusal;
  const std::string text = (opened.refusal.empty() ? "log_file: cannot open " : "log_file: a profile may not write ") +
                           file + " (" + reason + "), so the log goes to stderr";
  // Written even with log=error, since nothing else would explain the missing file.
  if (is_new(text)) write_line(Level::Warning, text);
}

void Logger::write(Level level, std::string_view text) const noexcept {
  if (enabled(level)) write_line(level, text);
}

void Logger::write_line(Level level, std::string_view text) const noexcept {
  const PreserveLastError preserve;  // The application may be about to look at errno.
  const auto put = [&](std::string_view line) { return file_.is_open() ? file_.write(line) : write_to_stderr(line); };
  try {
    const std::string label{setting(Key::Log).choices[static_cast<size_t>(level)].name};
    put("spvguard: " + label + ": " + printable(text) + "\n");
  } catch (const std::bad_alloc&) {
    put("spvguard: error: out of memory\n");
  }
}

void Logger::write_to_disk(std::string_view text) const noexcept {
  if (!file_.is_open()) return;
  error(text);
  file_.sync();
}

void Logger::once(Level level, std::string_view text) const noexcept {
  if (enabled(level) && is_new(text)) write(level, text);
}

}  // namespace spvguard::settings
