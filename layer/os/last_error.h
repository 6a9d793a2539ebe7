// The cause that the system gave for the last call that failed on this thread: errno, on POSIX.
#pragma once

#include <string>

namespace spvguard {

// "No such file or directory".
std::string last_error();

// Restores the cause at the end of the scope, so that cleaning up after a failure does not hide why it failed.
class PreserveLastError {
 public:
  PreserveLastError() noexcept;
  ~PreserveLastError();
  PreserveLastError(const PreserveLastError&) = delete;
  PreserveLastError& operator=(const PreserveLastError&) = delete;

 private:
  int code_;
};

}  // namespace spvguard
