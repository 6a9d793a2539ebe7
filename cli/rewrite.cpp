// `spvguard rewrite` rewrites modules as the layer would, and writes them to files.
#include <memory>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/set_option.h"
#include "cli/launch/launch.h"
#include "cli/modules/rewriter.h"
#include "cli/modules/spirv_tools.h"
#include "layer/os/terminal.h"
#include "layer/os/text.h"

namespace spvguard::cli::rewrite_command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples = R"(An unchanged module is written too. The modules of an archive become OUT/HASH.spv.

Examples:
  spvguard rewrite shader.spv -o safe.spv
  spvguard rewrite shaders/ -o safe/ --set bounds=clamp --validate
  spvguard rewrite shader.spv -o /dev/null --diff

)";

struct Arguments {
  RewriterArguments shared;
  std::string output;
  bool validate = false, diff = false;
};

// The disassembly without its header. A module's strings may hold any bytes, so each line is made safe to print.
std::string printable_assembly(WordSpan module) {
  const std::string assembly = disassemble(module);
  std::string text;
  for (const std::string_view line : split_lines(assembly)) {
    const bool in_header = text.empty() && line.starts_with(';');
    if (!in_header) text += printable(line) + '\n';
  }
  return text;
}

// Runs diff(1) on the two disassemblies. That is exact, because a rewrite does not renumber ids. spirv-diff's library
// would do too, but SPIRV-Tools installs no header for it.
void show_diff(const Input& input, WordSpan result) {
  const TemporaryFolder folder;
  std::string before, after;
  try {
    before = printable_assembly(input.module.words);
    after = printable_assembly(result);
  } catch (const Error& error) {
    return print_message(input.label() + ": no diff: " + error.what());
  }
  write_file(folder / "before", before);
  write_file(folder / "after", after);
  clear_progress();
  const std::string label = printable(input.label());
  const ProgramExit diff = run_program(
      {"diff", "-u", "--label", label, "--label", label + " (rewritten)", folder / "before", folder / "after"},
      current_environment());
  if (diff.interrupted || diff.signal) throw std::runtime_error("stopped while showing the diff of " + label);
  if (diff.status > 1) throw Error("diff " + describe(diff));
}

// False only if the input was valid and the output is not.
bool passes_validation(const Input& input, const ProcessedModule& outcome) {
  const std::string error_after = validation_error(outcome.result(input));
  if (error_after.empty()) return true;
  const std::string before = outcome.rewritten.changed() ? validation_error(outcome.source(input)) : error_after;
  if (before.empty()) {
    print_message(input.label() +
                  ": not written, as the rewrite made it invalid, which is a fault in spvguard: " + error_after);
    return false;
  }
  print_message(input.label() + ": not validated, as " + tools_version() + " already rejects the " +
                (outcome.replacement ? "replacement: " : "input: ") + before);
  return true;
}

fs::path destination(const fs::path& output, const Input& input) {
  std::error_code ignored;
  if (input.relative.empty()) {
    if (output == "-" || (output.has_filename() && !fs::is_directory(output, ignored))) return output;
    if (input.file == "-") throw Error("OUT is a folder, and standard input has no file name to use in it");
    return output / input.file.filename().replace_extension(".spv");
  }
  // This ends the command. An Error would only skip this module, and the message would repeat for every other.
  if (output == "-" || output.extension() == ".foz" ||
      (fs::exists(output, ignored) && !fs::is_directory(output, ignored) && output != "/dev/null")) {
    throw std::runtime_error("for a folder or an archive, OUT must be a folder; " + output.string() + " names a file");
  }
  return output == "/dev/null" ? output : output / input.relative;
}

void write_output(const fs::path& path, const Input& input, const ProcessedModule& outcome) {
  const WordSpan result = outcome.result(input);
  std::string bytes;
  if (path.extension() == ".spvasm") {
    bytes = disassemble(result);
  } else if (input.module.swapped && !outcome.changed()) {
    bytes = as_bytes(byte_swapped(input.module.words));
  } else {
    bytes = as_bytes(result);
  }
  if (path == "-") return print(bytes);
  write_file(path, bytes);
}

int run(const Arguments& arguments) {
  if (arguments.output.empty()) throw Error("OUT is empty");
  if (arguments.output == "-" && arguments.diff) throw Error("--diff and -o - cannot both write to standard output");
  if (arguments.output == "-" && stdout_is_terminal()) throw Error("refusing to write SPIR-V to a terminal");
  if (arguments.diff) require_program("diff");
  const Rewriter rewriter(arguments.shared);

  Totals totals;
  size_t invalid = 0;
  const auto rewrite_one = [&](const Input& input) {
    const fs::path path = destination(arguments.output, input);
    const ProcessedModule outcome = rewriter.process(input);
    if (arguments.diff && outcome.changed()) show_diff(input, outcome.result(input));
    if (arguments.validate && !passes_validation(input, outcome)) {
      ++invalid;
      return;
    }
    write_output(path, input, outcome);
    totals.add(outcome);
  };
  const size_t failures = for_each_input(arguments.shared.input, rewrite_one, arguments.output).size();

  if (totals.modules > 0) print_message(describe_modules(totals, failures + invalid) + ": " + describe(totals.summary));
  for (const std::string& line : advice_lines(totals)) print_message(line);
  return failures > 0 ? kExitBadInput : invalid > 0 ? kExitFindings : kExitSuccess;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("-o,--output", arguments->output, "A file (.spvasm for text), a folder, or - for standard output")
      ->required()
      ->type_name("OUT");
  app.add_flag("--validate", arguments->validate, "Check each output with SPIRV-Tools");
  app.add_flag("--diff", arguments->diff, "Show what changed, as a diff of the assembly");
  arguments->shared.add_to(app);
  app.footer(kExamples + settings::help_text());
  return [arguments] { return run(*arguments); };
}

const Command kRewrite{10, "rewrite", "Rewrite modules as the layer would", define};

}  // namespace
}  // namespace spvguard::cli::rewrite_command
