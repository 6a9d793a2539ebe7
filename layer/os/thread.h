// Starts a thread of the layer's own inside the application.
#pragma once

#include <functional>
#include <thread>

namespace spvguard {

// Debuggers show the thread as "spvguard", and it never receives a signal that is meant for the application. Throws
// as std::thread does.
std::thread start_background_thread(std::function<void()> body);

}  // namespace spvguard
