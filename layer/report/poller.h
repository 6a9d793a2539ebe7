// A thread that calls a function a hundred times a second, for as long as the function asks, and then sleeps.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace spvguard::layer {

class Poller {
 public:
  // `poll` says whether to go on. It must not throw.
  explicit Poller(std::function<bool()> poll);
  ~Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;

  // The first call starts the thread. If the system has none to give, nothing is polled.
  void wake() noexcept;

  // For good. It waits for the thread, so the caller must hold no lock that `poll` takes.
  void stop() noexcept;

 private:
  struct State;

  std::unique_ptr<State> state_;
  uint32_t process_;  // A child of fork has the state but not the thread.
};

}  // namespace spvguard::layer
