// Runs each comparison of a module with its rewritten form.
#include "tests/support/checker/checker.h"

#include "tests/support/checker/comparison.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

Losses find_losses(WordSpan input, WordSpan output, const Options& options, FeatureSet granted) {
  const checker::ParsedModule before(input), after(output);
  checker::Comparison comparison{before, after, options, granted};
  checker::compare_accesses(comparison);
  checker::compare_decorations(comparison);
  checker::compare_requirements(comparison);
  return std::move(comparison.losses);
}

std::string describe(const Losses& losses) {
  std::string text;
  for (const Loss& loss : losses) text += loss.kind + ": " + loss.text + "\n";
  return text;
}

std::string rewrite_error(WordSpan input, const Options& options, const Rewritten& result) {
  if (!result.ok()) return "refused: " + result.error + "\n";
  if (!result.changed()) return "";
  if (std::string invalid = validation_error(result.words); !invalid.empty()) return invalid;
  return describe(find_losses(input, result.words, options, result.summary.features));
}

}  // namespace spvguard::test
