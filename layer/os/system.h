// What the standard library offers too, but in a way that can end the program that the layer is in.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace spvguard {

// Owns a file descriptor, or the -1 of a call that failed. Closing it leaves errno alone.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// On failure errno says why. A closed pipe or a limit on file size raises no signal.
bool write_all(int descriptor, std::string_view bytes) noexcept;

// With `.` and `..`. libstdc++'s directory_iterator would terminate the program if it ran out of memory.
std::set<std::string> names_in(const std::filesystem::path& folder, std::error_code& error);

}  // namespace spvguard
