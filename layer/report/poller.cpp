// The poller's thread, and how it is woken and stopped.
#include "layer/report/poller.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "layer/hooks.h"
#include "layer/os/process.h"
#include "layer/os/thread.h"

namespace spvguard::layer {

struct Poller::State {
  void run() {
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

  void start() {
    run_unless_out_of_memory([&] { thread = start_background_thread([this] { run(); }); });
  }

  std::function<bool()> poll;
  std::mutex mutex;
  std::condition_variable changed;
  std::thread thread;
  bool woken = false, stopped = false;
};

Poller::Poller(std::function<bool()> poll) : state_(std::make_unique<State>()), process_(process_id()) {
  state_->poll = std::move(poll);
}

Poller::~Poller() {
  stop();
  if (process_id() != process_)
    std::ignore = state_.release();  // In a forked child, destroying it would wait for ever.
}

void Poller::wake() noexcept {
  const std::lock_guard lock(state_->mutex);
  if (state_->stopped) return;
  if (!state_->thread.joinable()) state_->start();
  if (!std::exchange(state_->woken, true)) state_->changed.notify_one();
}

void Poller::stop() noexcept {
  if (process_id() != process_) return;
  std::unique_lock lock(state_->mutex);
  state_->stopped = true;
  state_->changed.notify_one();
  std::thread thread = std::move(state_->thread);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

}  // namespace spvguard::layer
