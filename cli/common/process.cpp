// The POSIX calls that start, signal and wait for processes.
#include "cli/common/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "cli/common/error.h"
#include "layer/os/process.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// How long to wait for a killed child to exit. One that is stuck inside a kernel driver may never.
constexpr double kSecondsToDie = 5;

// Keeps the empty items, which on PATH mean the working folder.
std::vector<std::string> split_path(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ':');) items.push_back(item);
  return items;
}

ProgramExit decode_wait_status(int status, bool interrupted) {
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status), interrupted};
  return {WEXITSTATUS(status), 0, interrupted};
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Blocks SIGCHLD and the signals that would end this process, so that they can be received one at a time.
class HeldSignals {
 public:
  // Resets SIGCHLD, because if our parent left it ignored, the system would discard the child's exit status.
  HeldSignals() : child_handler_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&held_, number);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  ~HeldSignals() {
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    std::signal(SIGCHLD, child_handler_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  const sigset_t& mask_before() const { return before_; }

  // Waits for a signal, but not for ever, in case another thread took the SIGCHLD. Returns true for one that asks us to
  // stop, which the processes then get too.
  bool pass_on_to(const std::vector<pid_t>& processes, std::chrono::milliseconds patience) const {
    const timespec limit{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
    siginfo_t received{};
    if (sigtimedwait(&held_, &received, &limit) <= 0 || received.si_signo == SIGCHLD) return false;
    // The terminal sends Ctrl-C to the whole process group, so they already have that signal.
    const bool from_keyboard = received.si_code == SI_KERNEL && received.si_signo != SIGHUP;
    for (const pid_t process : processes) {
      if (!from_keyboard) kill(process, received.si_signo);
    }
    return true;
  }

 private:
  sighandler_t child_handler_;
  sigset_t held_{}, before_{};
};

pid_t spawn(std::vector<std::string> command, const Environment& environment, const sigset_t& mask) {
  std::vector<std::string> variables;
  for (const auto& [key, value] : environment) variables.push_back(std::string(key).append("=").append(value));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), nullptr, &attributes, null_terminated(command).data(),
                                 null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw Error("cannot run " + command[0] + ": " + std::strerror(error));
  return child;
}

struct Reaped {
  std::vector<std::pair<pid_t, int>> statuses;
  bool has_children_left = false;
};

Reaped reap_children() {
  Reaped reaped;
  int status = 0;
  pid_t child = 0;
  while ((child = waitpid(-1, &status, WNOHANG)) > 0) reaped.statuses.emplace_back(child, status);
  reaped.has_children_left = child == 0;
  return reaped;
}

// As the subreaper, we are the parent of whatever the command left behind. That may be a server which never ends, so we
// wait only while a process has the layer, and a short time for one to come.
ProgramExit follow(const std::string& launcher, ProgramExit ended, const HeldSignals& signals,
                   const std::function<size_t()>& count_loads) {
  using namespace std::chrono_literals;
  size_t loads = count_loads();
  std::set<pid_t> games;        // The processes that have had the layer, and our children that they descend from.
  bool has_missed_one = false;  // A game came and went between two looks, so it may have been any of our children.
  auto deadline = Clock::now() + (loads == 0 && ended.status == 0 ? 30s : 3s);
  const auto announcement = Clock::now() + 4s;
  for (bool has_announced = false;;) {
    // The order matters: a child's loads are counted before it is judged, and a counted load is either seen or missed.
    const Reaped reaped = reap_children();
    const size_t loads_before = std::exchange(loads, count_loads());
    std::vector<pid_t> users;
    for (const Descendant& user : reaped.has_children_left ? descendants_with_layer() : std::vector<Descendant>{}) {
      users.push_back(static_cast<pid_t>(user.id));
      games.insert({static_cast<pid_t>(user.id), static_cast<pid_t>(user.child)});
    }
    has_missed_one |= loads != loads_before && users.empty();
    for (const auto& [child, status] : reaped.statuses) {
      if (ended.status == 0 && (has_missed_one || games.contains(child))) ended = decode_wait_status(status, false);
    }
    if (!reaped.has_children_left) return ended;

    if (!users.empty() || loads != loads_before) deadline = Clock::now() + 3s;
    if (Clock::now() > deadline) return ended;
    if (Clock::now() > announcement && !std::exchange(has_announced, true))
      std::cerr << "spvguard: " << printable(launcher) << " has ended; waiting for the program that it started\n";
    ended.interrupted = signals.pass_on_to(users, users.empty() ? 20ms : 250ms);
    if (ended.interrupted) return ended;
  }
}

[[noreturn]] void run_as_child(const std::function<std::string()>& work, const Environment& environment,
                               const char* log, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Shaders that run without the layer are expected to crash software drivers, so core dumps would only fill the disk.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  clearenv();
  for (const auto& [name, value] : environment) set_own_variable(name, value);

  const std::string reply = work();
  FILE* stream = fdopen(pipe, "w");
  const bool sent = stream != nullptr && std::fwrite(reply.data(), 1, reply.size(), stream) == reply.size();
  std::cout.flush();
  _exit(std::fflush(nullptr) == 0 && sent ? 0 : 1);
}

// False if the time ran out before the other end closed.
bool read_to_end(int pipe, double seconds, std::string& reply) {
  const Clock::time_point start = Clock::now();
  std::vector<char> buffer(size_t{1} << 16);
  while (true) {
    const double left = seconds - std::chrono::duration<double>(Clock::now() - start).count();
    if (left <= 0) return false;
    pollfd wanted{pipe, POLLIN};
    if (poll(&wanted, 1, static_cast<int>(std::min(left, 60.0) * 1000) + 1) <= 0) continue;
    const ssize_t size = read(pipe, buffer.data(), buffer.size());
    if (size == 0) return true;
    if (size > 0) reply.append(buffer.data(), static_cast<size_t>(size));
  }
}

ForkResult wait_for_reply(pid_t child, int pipe, double seconds) {
  std::string reply;
  int status = 0;
  if (!read_to_end(pipe, seconds, reply)) {
    kill(child, SIGKILL);
    waitpid(child, &status, read_to_end(pipe, kSecondsToDie, reply) ? 0 : WNOHANG);
    return {.timed_out = true};
  }
  waitpid(child, &status, 0);
  return {.exit = decode_wait_status(status, false), .reply = std::move(reply)};
}

}  // namespace

void set_own_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

void require_program(const std::string& program) {
  const auto is_executable = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (program.find('/') != std::string::npos) {
    if (is_executable(program)) return;
    const bool exists = access(program.c_str(), F_OK) == 0;
    throw Error("cannot run " + program + (exists ? ": it is not an executable file" : ": there is no such file"));
  }
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : split_path(folders ? std::string(folders) + ':' : "/bin:/usr/bin")) {
    if (is_executable(fs::path(folder) / program)) return;
  }
  throw Error("cannot run " + program + ": it is not on PATH" +
              (is_executable(program) ? "; did you mean ./" + program + "?" : ""));
}

ProgramExit run_program(const std::vector<std::string>& command, const Environment& environment,
                        const std::function<size_t()>& count_loads) {
  std::cout.flush();
  const HeldSignals signals;
  prctl(PR_SET_CHILD_SUBREAPER, count_loads ? 1 : 0);
  const pid_t child = spawn(command, environment, signals.mask_before());
  bool interrupted = false;
  int status = 0;
  for (pid_t reaped = 0; reaped != child;) {
    if (reaped == 0) interrupted |= signals.pass_on_to({child}, std::chrono::seconds(1));
    reaped = waitpid(count_loads ? -1 : child, &status, WNOHANG);
    if (reaped < 0) throw Error("cannot wait for " + command[0] + ": " + std::strerror(errno));
  }
  const ProgramExit ended = decode_wait_status(status, interrupted);
  return count_loads && !interrupted && ended.signal == 0 ? follow(command[0], ended, signals, count_loads) : ended;
}

std::string describe(const ProgramExit& ended) {
  if (ended.signal == 0) return "exited with status " + std::to_string(ended.status);
  return "was killed by signal " + std::to_string(ended.signal) + " (" + signal_name(ended.signal) + ")";
}

std::string signal_name(int signal) { return strsignal(signal); }

ForkResult run_forked(const std::function<std::string()>& work, const Environment& environment, double seconds,
                      const fs::path& log) {
  // Otherwise both processes would write what is still buffered.
  std::cout.flush();
  std::fflush(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) run_as_child(work, environment, log.c_str(), ends[1]);

  close(ends[1]);
  ForkResult result = wait_for_reply(child, ends[0], seconds);
  close(ends[0]);
  return result;
}

}  // namespace spvguard::cli
