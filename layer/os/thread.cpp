// Names a thread and blocks its signals with pthreads.
#include "layer/os/thread.h"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace spvguard {
namespace {

class BlockSignals {
 public:
  BlockSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // A thread's own faults must reach the process's handlers, since a blocked one ends the process. Capture tools such
    // as GFXReconstruct catch SIGSEGV to see each touch of mapped memory, and sandboxes catch SIGSYS.
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &earlier_);
  }
  ~BlockSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }
  BlockSignals(const BlockSignals&) = delete;
  BlockSignals& operator=(const BlockSignals&) = delete;

 private:
  sigset_t earlier_{};
};

}  // namespace

std::thread start_background_thread(std::function<void()> body) {
  const BlockSignals blocked;  // A new thread inherits the signal mask of the one that starts it.
  return std::thread([run = std::move(body)] {
    pthread_setname_np(pthread_self(), "spvguard");
    run();
  });
}

}  // namespace spvguard
