// A program that keeps running, for tests of `spvguard live`. It ends once there is a file `stop`, or after a minute.
//
//   frame_loop COUNT FAULTY
//
// Each frame runs the shaders shader0 and up, and then writes their quotients to the file `frame`. That is 42, or 0 if
// the shader did not run. The one numbered FAULTY divides by zero.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "tests/tools/numbered_shader.h"
#include "tests/tools/small_gpu.h"

int main(int argc, char** argv) {
  using namespace spvguard::test;
  using namespace std::chrono_literals;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    SmallGpu gpu;
    std::vector<VkPipeline> pipelines(std::stoul(arguments.at(0)));
    for (int number = 0; VkPipeline & pipeline : pipelines) pipeline = gpu.keep(numbered_shader(number++));
    const auto end = std::chrono::steady_clock::now() + 1min;
    while (!std::filesystem::exists("stop") && std::chrono::steady_clock::now() < end) {
      std::string frame;
      for (size_t number = 0; number < pipelines.size(); ++number) {
        const Data input{.divisor = number == std::stoul(arguments.at(1)) ? 0U : 2U};
        frame += (number == 0 ? "" : " ") + std::to_string(gpu.run(pipelines[number], input).quotient);
      }
      std::ofstream("frame.new") << frame << '\n';
      std::filesystem::rename("frame.new", "frame");
      std::this_thread::sleep_for(5ms);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "frame_loop: " << error.what() << '\n';
    return 2;
  }
}
