// Applies the settings to one module: selects it, replaces it, rewrites it and dumps it.
#include "cli/modules/rewriter.h"

#include <algorithm>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/set_option.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/replacements.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

// No device with robustBufferAccess2 may round a range up to more than 4 bytes.
constexpr DeviceGuards kRobustDevice{.storage = true, .storage_rounding = 4, .harmless_overreads = true};

FeatureSet features_without(const std::vector<std::string>& lists) {
  FeatureSet features = FeatureSet::all();
  for (const std::string& pattern : split(join(lists, ","), ",")) {
    bool known = false;
    for (size_t index = 0; index < kFeatureNames.size(); ++index) {
      if (pattern != "all" && !matches_pattern(pattern, kFeatureNames[index])) continue;
      features.remove(static_cast<Feature>(index));
      known = true;
    }
    if (!known) throw Error("--without-feature: " + unknown_name("feature", pattern, kFeatureNames));
  }
  return features;
}

DescriptorCount parse_count(std::string_view text, bool variable) {
  const size_t colon = text.find(':'), equals = text.find('=');
  const auto wrong = [&] {
    return Error("the descriptor count '" + printable(text) + "' is not SET:BINDING=COUNT, as in 0:2=64");
  };
  const auto number = [&](std::string_view digits) {
    const std::optional<uint64_t> value = parse_number(trim(digits));
    if (!value || *value > UINT32_MAX) throw wrong();
    return static_cast<uint32_t>(*value);
  };
  if (equals == std::string_view::npos || colon > equals) throw wrong();
  return {number(text.substr(0, colon)), number(text.substr(colon + 1, equals - colon - 1)),
          number(text.substr(equals + 1)), variable};
}

std::vector<DescriptorCount> descriptor_counts(const RewriterArguments& arguments) {
  std::vector<DescriptorCount> counts;
  for (const bool variable : {false, true}) {
    const std::string list = join(variable ? arguments.variable_counts : arguments.counts, ",");
    for (const std::string& text : split(list, ",")) {
      const DescriptorCount count = parse_count(text, variable);
      std::erase(counts, count);
      if (std::ranges::any_of(counts,
                              [&](auto& old) { return old.set == count.set && old.binding == count.binding; })) {
        throw Error("the descriptor count '" + printable(text) + "' contradicts an earlier one");
      }
      counts.push_back(count);
    }
  }
  return counts;
}

// A number with a minus sign becomes its two's complement.
std::optional<uint32_t> parse_bits(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  const bool is_negative = text.starts_with('-');
  const std::optional<uint64_t> number = parse_number(text.substr(is_negative ? 1 : 0));
  if (!number || *number > (is_negative ? 1U << 31 : UINT32_MAX)) return std::nullopt;
  return static_cast<uint32_t>(is_negative ? 0 - *number : *number);
}

SpecializationValue parse_specialization(std::string_view text) {
  const size_t equals = text.find('=');
  const std::optional<uint64_t> id = parse_number(trim(text.substr(0, equals)));
  const std::optional<uint32_t> bits =
      equals == std::string_view::npos ? std::nullopt : parse_bits(trim(text.substr(equals + 1)));
  if (!id || *id > UINT32_MAX || !bits) {
    throw Error("the specialization '" + printable(text) +
                "' is neither 'defaults' nor ID=VALUE with a 32-bit integer, true or false, as in 0=64");
  }
  return {static_cast<uint32_t>(*id), *bits};
}

std::optional<std::vector<SpecializationValue>> specialization_values(const std::vector<std::string>& lists) {
  if (lists.empty()) return std::nullopt;
  const std::vector<std::string> texts = split(join(lists, ","), ",");
  if (texts.empty()) throw Error("--specialization is empty; to leave every constant at its default, give 'defaults'");
  std::vector<SpecializationValue> values;
  for (const std::string& text : texts) {
    if (trim(text) == "defaults") continue;
    const SpecializationValue value = parse_specialization(text);
    std::erase(values, value);
    if (std::ranges::count(values, value.id, &SpecializationValue::id) != 0) {
      throw Error("the specialization '" + printable(text) + "' contradicts an earlier one");
    }
    values.push_back(value);
  }
  return values;
}

std::optional<MeshGridLimits> mesh_grid_limits(const std::string& text) {
  if (text.empty()) return std::nullopt;
  std::vector<uint32_t> numbers;
  for (const std::string& item : split(text, ",")) {
    const uint64_t number = parse_number(trim(item)).value_or(0);
    numbers.push_back(number <= UINT32_MAX ? static_cast<uint32_t>(number) : 0);
  }
  if (numbers.size() != 4 || std::ranges::count(numbers, 0) != 0) {
    throw Error("--max-mesh-grid: '" + printable(text) +
                "' is not four numbers above zero, as in 65535,65535,65535,4194304");
  }
  return MeshGridLimits{{numbers[0], numbers[1], numbers[2]}, numbers[3]};
}

// Accepts only what the layer would: a binary module that has all of the original's entry points.
Words read_replacement(const fs::path& path, const Identity& original) {
  const std::string bytes = read_file(path);
  Words words = decode_module(bytes).words;
  if (decode_text(bytes)) throw Error("it is assembly text, and the layer needs a binary module");
  const std::vector<EntryPointName> offered = identify(words).entry_points;
  for (const EntryPointName& entry : original.entry_points) {
    if (std::ranges::count(offered, entry) > 0) continue;
    throw Error("it lacks the " + std::string(name(entry.stage)) + " entry point '" + entry.name + "'");
  }
  return words;
}

// If replace_dir has a usable replacement for the module, rewrites that into `outcome` and returns true.
bool rewrite_replacement(const settings::ShaderSettings& shader, ProcessedModule& outcome) {
  const fs::path path = settings::find_replacement(shader.replace_dir, outcome.identity);
  if (path.empty()) return false;
  try {
    Words words = read_replacement(path, outcome.identity);
    Rewritten rewritten = rewrite(words, shader.options);
    if (!rewritten.ok()) throw Error(rewritten.error);
    outcome.replacement = std::move(words);
    outcome.rewritten = std::move(rewritten);
    return true;
  } catch (const Error& error) {
    const std::string problem = "cannot use the replacement " + path.string() + ": " + error.what();
    if (shader.strict) throw Error(problem);
    print_message(problem + "; using the original");
    return false;
  }
}

}  // namespace

void RewriterArguments::add_to(CLI::App& app) {
  app.add_option("IN", input, "A module, assembly text, a Fossilize archive, a folder, or - for standard input")
      ->required()
      ->type_name("");
  add_set_option(app, sets);
  add_repeated_option(app, "--without-feature", absent_features,
                      "A feature that the device lacks, such as shaderBufferInt64Atomics, '*Float*' or all")
      ->type_name("NAME");
  add_repeated_option(app, "--descriptor-count", counts, "The length of a runtime descriptor array in the layout")
      ->type_name("SET:BINDING=COUNT");
  add_repeated_option(app, "--variable-descriptor-count", variable_counts,
                      "The upper bound of a binding that has a variable descriptor count")
      ->type_name("SET:BINDING=COUNT");
  app.add_flag("--robust-buffer-access2", robust_buffer_access2,
               "The device has robustBufferAccess2, so it stops overruns of storage buffers");
  add_repeated_option(app, "--specialization", specialization,
                      "A specialization constant's value in the pipeline, or defaults; the others keep their defaults")
      ->type_name("ID=VALUE");
  app.add_option("--max-mesh-grid", max_mesh_grid, "The device's maxMeshWorkGroupCount and maxMeshWorkGroupTotalCount")
      ->type_name("X,Y,Z,TOTAL");
}

Rewriter::Rewriter(const RewriterArguments& arguments)
    : settings_(gather_or_throw({.command_line = arguments.sets, .environment = current_environment()})),
      features_(features_without(arguments.absent_features)),
      counts_(descriptor_counts(arguments)),
      specialization_(specialization_values(arguments.specialization)),
      max_mesh_grid_(mesh_grid_limits(arguments.max_mesh_grid)),
      robust_buffer_access2_(arguments.robust_buffer_access2) {
  if (settings_[settings::Key::Report].source == settings::Source::CommandLine && !settings_.report().empty()) {
    print_message("report has no effect here, as it needs a device; see spvguard run");
  }
  if (settings_[settings::Key::Checks].source == settings::Source::CommandLine &&
      (settings_.may_check_addresses() || settings_.may_check_descriptors() || settings_.may_sanitize() ||
       settings_.may_check_hangs())) {
    print_message("checks has no effect here, as it needs a running program; see spvguard run");
  }
  const std::string& replacements = settings_.general().replace_dir;
  if (std::error_code ignored; !replacements.empty() && !fs::is_directory(replacements, ignored)) {
    print_message("replace_dir is " + replacements + ", which is not a folder");
  } else if (!replacements.empty()) {
    for (const std::string& mistake : settings::mistakes_in_replace_dir(replacements)) print_message(mistake);
  }
}

ProcessedModule Rewriter::process(const Input& input) const {
  ProcessedModule outcome{identify(input.module.words)};
  settings::ShaderSettings shader = settings_.for_shader(outcome.identity);
  shader.options.features = features_;
  shader.options.descriptor_counts = counts_;
  shader.options.specialization = specialization_;
  shader.options.max_mesh_grid = max_mesh_grid_;
  if (robust_buffer_access2_) shader.options = shader.options_on({}, kRobustDevice);
  const auto dump = [&](const char* ending, WordSpan words) {
    if (shader.dump_dir.empty()) return;
    const std::string name = hash_text(outcome.identity.hash) + ending;
    const std::string error = write_dump(shader.dump_dir, shader.allowed_dump_dirs, name, as_bytes(words));
    if (!error.empty()) throw Error("dump_dir: cannot write to " + shader.dump_dir + ": " + error);
  };

  dump(".in.spv", input.module.words);
  outcome.skipped = !shader.selected;
  if (shader.selected && !rewrite_replacement(shader, outcome)) {
    outcome.rewritten = rewrite(input.module.words, shader.options);
  }
  if (!outcome.rewritten.ok()) throw Error(outcome.rewritten.error);
  outcome.needs_robustness = robust_buffer_access2_ && outcome.rewritten.summary.guarded != 0;
  if (specialization_) outcome.specialization_ids = outcome.rewritten.specialization_ids;
  if (outcome.changed()) dump(".out.spv", outcome.result(input));
  return outcome;
}

void Totals::add(const ProcessedModule& outcome) {
  ++modules;
  changed += outcome.changed();
  skipped += outcome.skipped;
  replaced += outcome.replacement.has_value();
  needs_robustness |= outcome.needs_robustness;
  lacks_counts |= !outcome.rewritten.missing_counts.empty();
  depends_on_specialization |= !outcome.specialization_ids.empty();
  summary += outcome.rewritten.summary;
}

std::string describe_modules(const Totals& totals, size_t failures) {
  std::string text = pluralize(totals.modules, "module") + ", " + std::to_string(totals.changed) + " changed";
  if (totals.skipped) text += ", " + std::to_string(totals.skipped) + " skipped";
  if (totals.replaced) text += ", " + std::to_string(totals.replaced) + " replaced";
  if (failures) text += ", " + pluralize(failures, "other input") + " failed";
  return text;
}

bool lacks_mesh_grid(const Summary& summary) {
  return std::ranges::count(summary.reasons, "unknown_mesh_grid", &Tally::id) != 0;
}

std::vector<std::string> advice_lines(const Totals& totals) {
  std::vector<std::string> lines;
  if (!totals.summary.features.empty()) {
    lines.push_back("the output needs " + join(feature_names(totals.summary.features), ", ") +
                    "; for a device that lacks one, give --without-feature");
  }
  if (totals.summary.left_to_driver) lines.emplace_back("accesses left to the driver need its robustness turned on");
  if (totals.needs_robustness) lines.emplace_back("the output is safe only with robustBufferAccess2 turned on");
  if (totals.depends_on_specialization)
    lines.emplace_back("the output is safe only in pipelines that are specialized as given");
  if (totals.lacks_counts) lines.emplace_back("to guard runtime descriptor arrays, give --descriptor-count");
  if (lacks_mesh_grid(totals.summary)) lines.emplace_back("to guard a task shader's grid, give --max-mesh-grid");
  return lines;
}

std::vector<std::string_view> feature_names(FeatureSet features) {
  std::vector<std::string_view> names;
  for (size_t index = 0; index < kFeatureNames.size(); ++index) {
    if (features.has(static_cast<Feature>(index))) names.push_back(kFeatureNames[index]);
  }
  return names;
}

}  // namespace spvguard::cli
