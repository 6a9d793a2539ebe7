// Starts other processes and waits for them. process.cpp is the only file of the command that makes system calls; all
// others go through layer/os.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard::cli {

// Changes this process's own environment, and so that of the libraries that it loads later.
void set_own_variable(const std::string& name, const std::string& value);

// Throws Error, with the reason, unless `program` is an executable file or the name of one on PATH.
void require_program(const std::string& program);

struct ProgramExit {
  int status = 0;            // The exit status, or 128 plus `signal` as in a shell.
  int signal = 0;            // The signal that killed it, or 0.
  bool interrupted = false;  // This process got Ctrl-C or a similar signal meanwhile.
};

// Runs `command`, found on PATH, with our standard streams, and waits for it. A signal such as SIGTERM is passed on to
// the program, and does not end this process. Throws Error if it cannot be started.
//
// `count_loads` says how often the layer has been loaded so far. With it, this also waits for a game that the command
// started and left running, and a failure of that game counts as the command's.
ProgramExit run_program(const std::vector<std::string>& command, const Environment& environment,
                        const std::function<size_t()>& count_loads = {});

// "exited with status 3", "was killed by signal 11 (Segmentation fault)".
std::string describe(const ProgramExit& ended);

// "Segmentation fault".
std::string signal_name(int signal);

struct ForkResult {
  bool timed_out = false;  // The child was killed, and the other members mean nothing.
  ProgramExit exit;
  std::string reply;  // What `work` returned. If the child ended early, this is empty or cut short.
};

// Calls `work` in a copy of this process that has only the variables of `environment`. Its standard output and error
// overwrite `log`. The caller must have no other threads. Throws std::system_error if no process can be started.
ForkResult run_forked(const std::function<std::string()>& work, const Environment& environment, double seconds,
                      const std::filesystem::path& log);

}  // namespace spvguard::cli
