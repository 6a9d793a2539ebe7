// Sends a function's results, or the exception that it threw, from the child process to its parent.
#include "cli/test/child.h"

#include <algorithm>
#include <optional>
#include <sstream>

#include "cli/common/process.h"
#include "cli/test/gpu/device.h"
#include "layer/os/read_file.h"

namespace spvguard::runner {
namespace {

using Work = std::function<void(std::vector<std::string>&)>;

// The message is a list of texts, each after its size: the ending, the reason, and then the fields.
std::string encode(const ChildResult& result) {
  std::string message;
  const auto add = [&](const std::string& text) { message.append(std::to_string(text.size()) + " ").append(text); };
  add(std::string(1, static_cast<char>(result.ending)));
  add(result.reason);
  std::ranges::for_each(result.fields, add);
  return message;
}

std::optional<ChildResult> decode(const std::string& message) {
  std::istringstream stream(message);
  std::vector<std::string> texts;
  for (size_t size = 0; stream >> size;) {
    if (size > message.size()) return std::nullopt;
    if (!stream.ignore().read(texts.emplace_back(size, 0).data(), static_cast<std::streamsize>(size))) return {};
  }
  if (texts.size() < 2) return std::nullopt;
  return ChildResult{static_cast<Ending>(texts[0][0]), texts[1], {texts.begin() + 2, texts.end()}};
}

ChildResult attempt(const Work& work) {
  ChildResult result;
  try {
    work(result.fields);
  } catch (const Unsupported& missing) {
    result.ending = Ending::Unsupported;
    result.reason = missing.what();
  } catch (const std::exception& error) {
    result.ending = Ending::Failed;
    result.reason = error.what();
  }
  return result;
}

ChildResult interpret(const cli::ForkResult& child, double seconds) {
  if (child.timed_out)
    return {Ending::TimedOut, (std::ostringstream() << "did not finish in " << seconds << " s").str()};
  if (child.exit.signal != 0) return {Ending::Crashed, "crashed (" + cli::signal_name(child.exit.signal) + ")"};
  std::optional<ChildResult> result = decode(child.reply);
  if (child.exit.status == 0 && result) return std::move(*result);
  return {Ending::Crashed, "exited early, with status " + std::to_string(child.exit.status)};
}

}  // namespace

ChildResult run_in_child(const Work& work, const Environment& environment, double seconds,
                         const std::filesystem::path& log) {
  const cli::ForkResult child = cli::run_forked([&] { return encode(attempt(work)); }, environment, seconds, log);
  ChildResult result = interpret(child, seconds);
  result.output = read_bytes(log).contents;
  return result;
}

}  // namespace spvguard::runner
