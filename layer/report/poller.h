// A thread that calls a function every 10 ms until it returns false, and then sleeps until it is woken.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace spvguard::layer {

class Poller {
 public:
  // `poll` returns whether to go on. It must not throw.
  explicit Poller(std::function<bool()> poll);
  ~Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;

  // The first call starts the thread. If it cannot be started, nothing is polled.
  void wake() noexcept;

  // Ends polling for good, and waits for the thread. The caller must hold no lock that `poll` takes.
  void stop() noexcept;

 private:
  struct State;

  std::unique_ptr<State> state_;
  uint32_t process_;  // The process that owns the thread. A forked child has the state but not the thread.
};

}  // namespace spvguard::layer
