#include "cli/test/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <sstream>
#include <system_error>

#include "cli/test/gpu/device.h"
#include "layer/os/read_file.h"

namespace spvguard::runner {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void(std::vector<std::string>&)>;

// How long a killed child gets to go. One that is stuck inside a kernel driver may never.
constexpr double kSecondsToDie = 5;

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

[[noreturn]] void be_child(const Work& work, const Environment& environment, const char* log, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Shaders that run without the layer are expected to crash software drivers. That is worth no core dump.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  clearenv();
  for (const auto& [key, value] : environment) setenv(key.c_str(), value.c_str(), 1);

  const std::string message = encode(attempt(work));
  FILE* stream = fdopen(pipe, "w");
  const bool sent = stream != nullptr && std::fwrite(message.data(), 1, message.size(), stream) == message.size();
  std::cout.flush();
  _exit(std::fflush(nullptr) == 0 && sent ? 0 : 1);
}

// False if the time ran out before the other end closed.
bool read_to_end(int pipe, double seconds, std::string& message) {
  const Clock::time_point start = Clock::now();
  std::vector<char> buffer(size_t{1} << 16);
  while (true) {
    const double left = seconds - std::chrono::duration<double>(Clock::now() - start).count();
    if (left <= 0) return false;
    pollfd wanted{pipe, POLLIN};
    if (poll(&wanted, 1, static_cast<int>(std::min(left, 60.0) * 1000) + 1) <= 0) continue;
    const ssize_t size = read(pipe, buffer.data(), buffer.size());
    if (size == 0) return true;
    if (size > 0) message.append(buffer.data(), static_cast<size_t>(size));
  }
}

ChildResult wait_for(pid_t child, int pipe, double seconds) {
  std::string message;
  int status = 0;
  if (!read_to_end(pipe, seconds, message)) {
    kill(child, SIGKILL);
    waitpid(child, &status, read_to_end(pipe, kSecondsToDie, message) ? 0 : WNOHANG);
    return {Ending::TimedOut, (std::ostringstream() << "did not finish in " << seconds << " s").str()};
  }
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return {Ending::Crashed, std::string("crashed (") + strsignal(WTERMSIG(status)) + ")"};
  std::optional<ChildResult> result = decode(message);
  if (status == 0 && result) return std::move(*result);
  return {Ending::Crashed, "exited early, with status " + std::to_string(WEXITSTATUS(status))};
}

}  // namespace

ChildResult run_in_child(const Work& work, const Environment& environment, double seconds,
                         const std::filesystem::path& log) {
  // What is still buffered would be written twice.
  std::cout.flush();
  std::fflush(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) be_child(work, environment, log.c_str(), ends[1]);

  close(ends[1]);
  ChildResult result = wait_for(child, ends[0], seconds);
  close(ends[0]);
  result.output = read_bytes(log).contents;
  return result;
}

}  // namespace spvguard::runner
