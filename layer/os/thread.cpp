// Names a thread and blocks its signals with pthreads.
#include "layer/os/thread.h"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace spvguard {
namespace {

class BlockAllSignals {
 public:
  BlockAllSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier_);
  }
  ~BlockAllSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }
  BlockAllSignals(const BlockAllSignals&) = delete;
  BlockAllSignals& operator=(const BlockAllSignals&) = delete;

 private:
  sigset_t earlier_{};
};

}  // namespace

std::thread start_background_thread(std::function<void()> body) {
  const BlockAllSignals blocked;  // A new thread inherits the signal mask of the one that starts it.
  return std::thread([run = std::move(body)] {
    pthread_setname_np(pthread_self(), "spvguard");
    run();
  });
}

}  // namespace spvguard
