// Compares a resource with a reference file, of bytes or a picture, and writes what a run gave.
#pragma once

#include "cli/test/format/test_file.h"

namespace spvguard::runner {

// A sentence, or an empty string if they agree. `contents` is a run's.
std::string difference_from(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents);

// The following throw std::runtime_error if a file cannot be written.

// For a picture, writes STEM.actual.png, and STEM.diff.png if the reference has its size. Gives their paths.
std::vector<std::string> save_pictures(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents,
                                       const std::string& stem);

void update_reference(const ExpectedFile& expected, const Job& job, const std::vector<Bytes>& contents);

}  // namespace spvguard::runner
