// Runs the compute shader in a file once, on the buffer of small_gpu.h, with an index that is one past its array.
#include <fstream>
#include <iostream>

#include "tests/tools/small_gpu.h"

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    std::ifstream file(arguments.at(0), std::ios::binary);
    std::vector<uint32_t> code;
    for (uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);) code.push_back(word);
    const spvguard::test::Data input{.index = 2};
    spvguard::test::SmallGpu().run(code, &input);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "one_shader: " << error.what() << '\n';
    return 2;
  }
}
