#include "layer/report/poller.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "layer/hooks.h"

namespace spvguard::layer {

struct Poller::State {
  void run() {
    pthread_setname_np(pthread_self(), "spvguard");
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return woken || stopped; });
      if (changed.wait_for(lock, std::chrono::milliseconds(10), [&] { return stopped; })) return;
      woken = false;
      lock.unlock();
      const bool again = poll();
      lock.lock();
      woken = woken || again;
    }
  }

  // The application's signals are for its own threads, and a new thread inherits its maker's mask.
  void start() {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    best_effort([&] { thread = std::thread([this] { run(); }); });
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  }

  std::function<bool()> poll;
  std::mutex mutex;
  std::condition_variable changed;
  std::thread thread;
  bool woken = false, stopped = false;
};

Poller::Poller(std::function<bool()> poll) : state_(std::make_unique<State>()), process_(getpid()) {
  state_->poll = std::move(poll);
}

Poller::~Poller() {
  stop();
  if (getpid() != process_) std::ignore = state_.release();  // Destroying it would wait for the thread.
}

void Poller::wake() noexcept {
  const std::lock_guard lock(state_->mutex);
  if (state_->stopped) return;
  if (!state_->thread.joinable()) state_->start();
  if (!std::exchange(state_->woken, true)) state_->changed.notify_one();
}

void Poller::stop() noexcept {
  if (getpid() != process_) return;
  std::unique_lock lock(state_->mutex);
  state_->stopped = true;
  state_->changed.notify_one();
  std::thread thread = std::move(state_->thread);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

}  // namespace spvguard::layer
