// A program that submits one shader and ends without cleaning up.
//
//   ends_early INDEX WAIT END
//
// An INDEX of 2 or more overruns. WAIT is what it does after submitting:
//   fence   waits for the fence
//   peek    watches its buffer until the result is there, with no call of Vulkan
//   stall   the same, while the queue waits for ever after the shader
//   report  watches the report until it has a line, with no call of Vulkan
//   hang    the same, while the queue waits for ever after the shader
// END is abort, kill, _exit, exec or exit.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <iostream>

#include "tests/tools/numbered_shader.h"
#include "tests/tools/small_gpu.h"

namespace {

using namespace spvguard::test;

void wait_until(const std::function<bool()>& done) {
  alarm(60);
  while (!done()) usleep(100);
  alarm(0);
}

void submit_and_wait(SmallGpu& gpu, uint32_t index, const std::string& wait) {
  constexpr uint32_t kNoResult = 12345;
  VkFence fence =
      gpu.start(numbered_shader(0), {.index = index, .element = kNoResult}, wait == "stall" || wait == "hang");
  if (wait == "fence") return gpu.wait(fence);
  if (wait == "peek" || wait == "stall") return wait_until([&] { return gpu.data().element != kNoResult; });
  const char* report = std::getenv("VK_SPVGUARD_REPORT");
  if (report == nullptr) throw std::runtime_error("there is no report to watch");
  wait_until([&] { return std::filesystem::file_size(report) != 0; });
}

[[noreturn]] void end(const std::string& how) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (how == "abort") std::abort();
  if (how == "kill") raise(SIGKILL);
  if (how == "exec") execlp("true", "true", nullptr);
  if (how == "exit") std::exit(0);
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    SmallGpu gpu;
    submit_and_wait(gpu, std::stoul(arguments.at(0)), arguments.at(1));
    end(arguments.at(2));
  } catch (const std::exception& error) {
    std::cerr << "ends_early: " << error.what() << '\n';
    return 3;
  }
}
