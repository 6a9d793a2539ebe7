// A program with faults to find. It creates COUNT compute shaders, and exits with 1 if one gives a wrong result.
//
//   many_shaders COUNT [NUMBER:FAULT...]
//
// Shader N has the name shaderN. Each divides, and reads an array by an index. It is run only if a fault
// is given for it: `divide` by zero and expect the dividend, `overrun` the array and expect zero, or `rely` on the
// word that lies past the array.
#include <iostream>
#include <map>
#include <stdexcept>

#include "tests/tools/numbered_shader.h"
#include "tests/tools/small_gpu.h"

namespace {

using namespace spvguard::test;

bool gives_right_result(SmallGpu& gpu, int number, const std::string& fault) {
  const Data input{.divisor = fault == "divide" ? 0U : 1U, .index = fault == "divide" ? 0U : 2U};
  const Data output = gpu.run(numbered_shader(number), fault.empty() ? nullptr : &input);
  const uint32_t element = fault == "overrun" ? 0 : fault == "rely" ? kPastArray : kInArray;
  return fault.empty() || (output.quotient == kDividend && output.element == element);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    std::map<int, std::string> faults;
    for (size_t at = 1; at < arguments.size(); ++at) {
      faults[std::stoi(arguments[at])] = arguments[at].substr(arguments[at].find(':') + 1);
    }
    SmallGpu gpu;
    int status = 0;
    for (int number = 0; number < std::stoi(arguments.at(0)); ++number) {
      if (!gives_right_result(gpu, number, faults[number])) status = 1;
    }
    return status;
  } catch (const std::exception& error) {
    std::cerr << "many_shaders: " << error.what() << '\n';
    return 2;
  }
}
