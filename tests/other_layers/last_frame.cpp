// Preloaded into vkcube, this stops it while its last frame is still on the screen. The window goes when it exits.
#include <csignal>

extern "C" __attribute__((visibility("default"))) unsigned xcb_destroy_window(void* /*connection*/,
                                                                              unsigned /*window*/) {
  std::raise(SIGSTOP);
  return 0;
}
