#include "cli/launch/launch.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iostream>
#include <sstream>

#include "cli/common/error.h"
#include "cli/common/set_option.h"
#include "cli/launch/manifests.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ':');) items.push_back(item);
  return items;
}

void prepend_if_absent(std::string& list, const std::string& item) {
  if (std::ranges::count(split_list(list), item) == 0) list = list.empty() ? item : item + ':' + list;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Holds back the signals that ask us to stop, and the one that says that a child has, so that they can be waited for.
class HeldSignals {
 public:
  // Where SIGCHLD is inherited as ignored, a child's status would be thrown away.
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

  // Gives up after a second, in case another thread took the SIGCHLD.
  bool wait(siginfo_t& received) const {
    const timespec limit{.tv_sec = 1};
    return sigtimedwait(&held_, &received, &limit) > 0;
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

}  // namespace

fs::path this_executable() { return fs::read_symlink("/proc/self/exe"); }

fs::path install_prefix() { return this_executable().parent_path().parent_path(); }

fs::path layer_manifest_folder() {
  fs::path folder = install_prefix() / "share/vulkan/explicit_layer.d";
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (lower_case(entry.path().filename().string()).find("spvguard") != std::string::npos) return folder;
  }
  throw Error("the layer's manifest is not in " + folder.string() + "; build or install the layer with this command");
}

void enable_layer(Environment& environment) {
  // The loader ignores VK_ADD_LAYER_PATH when VK_LAYER_PATH is set, and the latter hides the system's layers.
  const char* search_path = environment.contains("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
  prepend_if_absent(environment[search_path], layer_manifest_folder());
  hide_other_installs(environment, layer_manifest_folder());
  prepend_if_absent(environment["VK_INSTANCE_LAYERS"], std::string(settings::kLayerName));
  environment.erase("SPVGUARD");  // It would put an installed layer in the place of this one.
}

std::string never_loaded(const std::string& program) {
  std::error_code ignored;
  const bool has_32_bit_layer = fs::exists(install_prefix() / "lib32/libVkLayer_spvguard.so", ignored);
  return program + " never loaded the layer, so nothing was checked; it may not use Vulkan, or it may run in a " +
         "container or " +
         (has_32_bit_layer ? "with another architecture" : "need the 32-bit layer, which is missing") +
         " (see spvguard doctor)";
}

void export_setting(Environment& environment, settings::Key key, const std::string& value) {
  std::error_code ignored;
  // A profile may also be named by a word that the layer looks up.
  const bool is_profile_path =
      key == settings::Key::Profile && value != "auto" && value != settings::kNone && fs::exists(value, ignored);
  const bool is_path = !value.empty() && (is_profile_path || settings::names_a_path({key, value}));
  environment[settings::variable_name(key)] = is_path ? fs::absolute(value).string() : value;
}

void export_settings(Environment& environment, const std::vector<std::string>& sets) {
  // A mistake in one of the layer's variables is for the layer to mention. The others say where files are.
  settings::Sources sources{.command_line = sets, .environment = environment};
  std::erase_if(sources.environment,
                [](const auto& variable) { return upper_case(variable.first).starts_with("VK_SPVGUARD_"); });
  for (const settings::Assignment& assignment : gather_or_throw(sources).assignments) {
    if (assignment.source == settings::Source::CommandLine)
      export_setting(environment, assignment.key, assignment.value);
  }
}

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
  for (const std::string& folder : split_list(folders ? std::string(folders) + ':' : "/bin:/usr/bin")) {
    if (is_executable(fs::path(folder) / program)) return;
  }
  throw Error("cannot run " + program + ": it is not on PATH" +
              (is_executable(program) ? "; did you mean ./" + program + "?" : ""));
}

Ended run_program(const std::vector<std::string>& command, const Environment& environment) {
  std::cout.flush();
  const HeldSignals signals;
  const pid_t child = spawn(command, environment, signals.mask_before());
  Ended ended;
  int status = 0;
  pid_t reaped = 0;
  while (reaped == 0) {
    siginfo_t received{};
    if (signals.wait(received) && received.si_signo != SIGCHLD) {
      ended.interrupted = true;
      // The terminal sends its keys' signals to the whole process group, so the child has those already.
      const bool from_keyboard = received.si_code == SI_KERNEL && received.si_signo != SIGHUP;
      if (!from_keyboard) kill(child, received.si_signo);
    }
    reaped = waitpid(child, &status, WNOHANG);
  }
  if (reaped < 0) throw Error("cannot wait for " + command[0] + ": " + std::strerror(errno));
  ended.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ended.status = ended.signal ? 128 + ended.signal : WEXITSTATUS(status);
  return ended;
}

std::string describe(const Ended& ended) {
  if (ended.signal == 0) return "exited with status " + std::to_string(ended.status);
  return "was killed by signal " + std::to_string(ended.signal) + " (" + strsignal(ended.signal) + ")";
}

}  // namespace spvguard::cli
