// A program that knows nothing of the layer, for checking installs with. It is built for 64 and for 32 bits.
//
//   run_shader overrun FILE    runs overrun.comp, compiled, with an index past its array, and prints what it read
//   run_shader create FILE...  only creates a shader module of each
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/tools/small_gpu.h"

namespace {

std::vector<uint32_t> read_module(const std::string& file) {
  std::vector<uint32_t> words(static_cast<size_t>(std::filesystem::file_size(file)) / 4);
  std::ifstream stream{file, std::ios::binary};
  if (!stream.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * 4))) {
    throw std::runtime_error("cannot read " + file);
  }
  return words;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    spvguard::test::SmallGpu gpu;
    if (arguments.at(0) == "overrun") {
      const spvguard::test::Data input{.index = 2, .element = 1};
      std::cout << gpu.run(read_module(arguments.at(1)), &input).element << '\n';
    } else {
      for (size_t at = 1; at < arguments.size(); ++at) gpu.run(read_module(arguments[at]), nullptr);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "run_shader: " << error.what() << '\n';
    return 2;
  }
}
