// The two steps by which CTest shows each case of a shader test as a result of its own. See suite_tests.cmake.
//
//   suite_step run FILE RESULTS   runs all cases of FILE, and saves their results as JUnit XML. It fails only if the
//                                 file could not be run at all.
//   suite_step show NAME RESULTS  prints the saved result of one case, and exits with 0 if it passed, 77 if it was
//                                 skipped, and 1 otherwise.
#include <filesystem>
#include <iostream>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "tests/gpu/command.h"

namespace {

using namespace spvguard::test;

constexpr int kPassed = 0, kFailed = 1, kSkipped = 77;

int run_file(const std::string& file, const std::string& results) {
  std::filesystem::remove(results);
  const Finished run = spvguard_test(quote(file) + " --require-control --junit " + quote(results));
  std::cout << run.out << run.err;
  // Status 1 means that a case failed, which is for that case's own test to say.
  return run.status <= 1 && std::filesystem::exists(results) ? kPassed : kFailed;
}

int show_case(const std::string& name, const std::string& results) {
  pugi::xml_document document;
  document.load_file(results.c_str());
  const pugi::xml_node test =
      document.child("testsuites").child("testsuite").find_child_by_attribute("testcase", "name", name.c_str());
  if (!test) {
    std::cout << results << " has no result for " << name << '\n';
    return kFailed;
  }
  std::cout << test.first_child().child_value();
  if (test.child("failure") || test.child("error")) return kFailed;
  return test.child("skipped") ? kSkipped : kPassed;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    return (arguments.at(0) == "run" ? run_file : show_case)(arguments.at(1), arguments.at(2));
  } catch (const std::exception& error) {
    std::cerr << "suite_step: " << error.what() << '\n';
    return kFailed;
  }
}
