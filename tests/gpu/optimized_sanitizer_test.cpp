// The sanitizer's shader tests once more, from optimized modules, in which variables have become values.
#include <gtest/gtest.h>

#include <regex>

#include "tests/gpu/command.h"

namespace spvguard::test {
namespace {

TEST(Sanitizer, NamesTheSameLinesInOptimizedShaders) {
  const ScratchFolder folder;
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SUITE "/sanitizer")) {
    const std::string plain = read_file(entry.path());
    const std::string optimized = std::regex_replace(plain, std::regex(" debug\\]"), " debug optimize]");
    if (optimized == plain) continue;
    write_file(folder.path() / entry.path().filename(), optimized);
    ++files;
  }
  EXPECT_GT(files, 15);
  const Finished run = spvguard_test("--no-bare " + quote(folder.path()));
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

}  // namespace
}  // namespace spvguard::test
