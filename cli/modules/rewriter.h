// Treats a module as the layer would, for `rewrite` and `check`. There is no device here, so command-line options say
// which features it has, how long its descriptor arrays are, and how the pipeline is specialized.
#pragma once

#include <spvguard/rewrite.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/modules/inputs.h"
#include "layer/settings/settings.h"

namespace spvguard::cli {

struct RewriterArguments {
  std::string input, max_mesh_grid;
  std::vector<std::string> sets, absent_features, counts, variable_counts, specialization;
  bool robust_buffer_access2 = false;

  void add_to(CLI::App& app);
};

struct ProcessedModule {
  Identity identity;
  bool skipped = false;              // The `only` or `skip` setting left it out.
  std::optional<Words> replacement;  // From `replace_dir`. If set, it was rewritten instead of the input.
  Rewritten rewritten;
  bool needs_robustness = false;  // Its checks may rely on robustBufferAccess2, if only for harmless reads.
  // The constants on whose values the output depends. Empty unless --specialization was given.
  std::vector<uint32_t> specialization_ids;

  bool changed() const { return replacement || rewritten.changed(); }
  WordSpan source(const Input& input) const { return replacement ? *replacement : input.module.words; }
  WordSpan result(const Input& input) const { return rewritten.changed() ? rewritten.words : source(input); }
};

class Rewriter {
 public:
  // Throws Error if an argument or a setting is wrong.
  explicit Rewriter(const RewriterArguments& arguments);

  // Throws Error if the module cannot be read.
  ProcessedModule process(const Input& input) const;

  const settings::Settings& settings() const { return settings_; }

 private:
  settings::Settings settings_;
  FeatureSet features_;
  std::vector<DescriptorCount> counts_;
  std::optional<std::vector<SpecializationValue>> specialization_;
  std::optional<MeshGridLimits> max_mesh_grid_;
  bool robust_buffer_access2_;
};

struct Totals {
  size_t modules = 0, changed = 0, skipped = 0, replaced = 0;
  bool lacks_counts = false, needs_robustness = false, depends_on_specialization = false;
  Summary summary;

  void add(const ProcessedModule& outcome);
};

// "12 modules, 3 changed, 1 skipped".
std::string describe_modules(const Totals& totals, size_t failures);

// Whether a task shader's grid is unprotected for want of --max-mesh-grid.
bool lacks_mesh_grid(const Summary& summary);

// Lines for the user: which device features the outputs need, and which option would get more accesses guarded.
std::vector<std::string> advice_lines(const Totals& totals);

std::vector<std::string_view> feature_names(FeatureSet features);

}  // namespace spvguard::cli
