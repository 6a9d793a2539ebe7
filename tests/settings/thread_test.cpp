// The signals that the layer's own thread may receive.
#include "layer/os/thread.h"

#include <gtest/gtest.h>

#include <csignal>

namespace spvguard::test {
namespace {

TEST(BackgroundThread, BlocksTheApplicationsSignalsButNotItsOwnFaults) {
  sigset_t blocked;
  start_background_thread([&] { pthread_sigmask(SIG_SETMASK, nullptr, &blocked); }).join();
  for (const int number : {SIGINT, SIGTERM, SIGCHLD, SIGUSR1}) EXPECT_EQ(sigismember(&blocked, number), 1) << number;
  for (const int number : {SIGSEGV, SIGBUS, SIGSYS}) EXPECT_EQ(sigismember(&blocked, number), 0) << number;
}

}  // namespace
}  // namespace spvguard::test
