// Takes SPIR-V files through the rewrite, the validator and the checker under every policy, and prints each loss.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <sstream>

#include "tests/support/checker/every_policy.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage =
    R"(usage: check_rewrites [--quick | --only NAME,...] [--keep FOLDER] FILE_OR_FOLDER...

Rewrites each module, and each *.spv under a folder, under the policies zero, clamp, driver and off, with every
combination of reporting, the application's robustness, descriptor counts and what is bound, lavapipe's workarounds, all fixes, the
device's guards, specialization constants at their defaults with descriptor counts as constants, and the sanitizer.

  --quick        Only seven of those 256 combinations.
  --only NAMES   Only the combination that has these: report, robustness, counts, lavapipe, fixes, device, constants,
                 sanitizer.
  --keep FOLDER  Write each output that has a loss there.

Exits with 1 if anything was lost, and with 2 if a module could not be checked.
)";

struct Totals {
  size_t modules = 0, invalid = 0, unchecked = 0, with_losses = 0, rewrites = 0, outputs = 0;
};

void add_modules(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) return files.push_back(path);
  const auto first = std::ssize(files);
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".spv" && !entry.is_directory()) files.push_back(entry.path());
  }
  std::sort(files.begin() + first, files.end());
}

void check_file(const fs::path& file, const std::vector<unsigned>& variants, const fs::path& keep, Totals& totals) {
  const Words input = as_words(read_file(file));
  if (!validation_error(input).empty()) {
    disassemble(input);  // Throws what SPIRV-Tools has against a module that it cannot even parse.
    std::cout << file.string() << ": invalid as it stands, so its outputs are not validated\n";
    ++totals.invalid;
  }
  const PolicyRun run = check_every_policy(input, variants);
  totals.rewrites += run.rewrites;
  totals.outputs += run.distinct_outputs;
  totals.with_losses += !run.errors.empty();
  for (const PolicyError& error : run.errors) {
    std::istringstream lines(error.text);
    for (std::string line; std::getline(lines, line);) {
      if (!line.empty()) std::cout << file.string() << " [" << error.options << "] " << line << '\n';
    }
    if (!keep.empty()) write_file(keep / (file.stem().string() + " " + error.options + ".spv"), as_bytes(error.output));
  }
}

unsigned variant_named(std::string_view names) {
  unsigned variant = 0;
  std::istringstream list{std::string(names)};
  for (std::string name; std::getline(list, name, ',');) {
    const auto* found = std::ranges::find(kVariantNames, name);
    if (found == kVariantNames.end()) throw std::runtime_error("--only: there is no '" + name + "'; try --help");
    variant |= 1U << (found - kVariantNames.begin());
  }
  return variant;
}

int run(const std::vector<std::string_view>& arguments) {
  std::vector<unsigned> variants(kVariants);
  std::iota(variants.begin(), variants.end(), 0);
  std::vector<fs::path> files;
  fs::path keep;
  for (size_t place = 0; place < arguments.size(); ++place) {
    if (arguments[place] == "--quick") {
      variants = kQuickVariants;
    } else if (arguments[place] == "--only" && place + 1 < arguments.size()) {
      variants = {variant_named(arguments[++place])};
    } else if (arguments[place] == "--keep" && place + 1 < arguments.size()) {
      keep = arguments[++place];
    } else if (arguments[place].starts_with('-')) {
      std::cerr << kUsage;
      return arguments[place] == "--help" ? 0 : 2;
    } else {
      add_modules(arguments[place], files);
    }
  }
  if (files.empty()) throw std::runtime_error("no modules to check; try --help");

  Totals totals{.modules = files.size()};
  for (const fs::path& file : files) {
    try {
      check_file(file, variants, keep, totals);
    } catch (const std::exception& error) {
      std::cout << file.string() << ": not checked: " << error.what() << '\n';
      ++totals.unchecked;
    }
  }
  std::cout << totals.modules << " modules, " << totals.rewrites << " rewrites, " << totals.outputs
            << " distinct outputs: " << totals.with_losses << " modules with losses, " << totals.invalid
            << " invalid as they stand, " << totals.unchecked << " not checked\n";
  return totals.with_losses ? 1 : totals.unchecked ? 2 : 0;
}

}  // namespace
}  // namespace spvguard::test

int main(int count, char** arguments) {
  try {
    return spvguard::test::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "check_rewrites: " << error.what() << '\n';
    return 2;
  }
}
