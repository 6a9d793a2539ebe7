// Runs one trial of a bisection, and learns the program's name and shaders from the layer's log and dumps.
#include "cli/bisect/trials.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/modules/module_file.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "layer/settings/settings.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;
using settings::Key;

std::string label_of(const fs::path& module) {
  try {
    const Identity identity = identify(decode_module(read_file(module)).words);
    const std::string stage{identity.entry_points.empty() ? "no stage" : name(identity.entry_points[0].stage)};
    return identity.name.empty() ? stage : stage + ", " + printable(identity.name);
  } catch (const Error&) {
    return "not SPIR-V";
  }
}

std::vector<SeenShader> shaders_dumped_in(const fs::path& folder) {
  std::vector<SeenShader> shaders;
  std::error_code none_dumped;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, none_dumped)) {
    if (!entry.path().string().ends_with(".in.spv")) continue;
    const std::string hash = entry.path().stem().stem();
    shaders.push_back({hash, label_of(entry.path()), fs::exists(folder / (hash + ".out.spv"))});
  }
  std::ranges::sort(shaders, {}, &SeenShader::hash);
  return shaders;
}

// The command may be a script or a launcher, so only the layer knows the name that a profile must match.
std::optional<std::string> executable_with_device(const std::string& log_line) {
  const std::string lead = std::string(settings::Settings::kContextLead) + "executable = ";
  const size_t start = log_line.find(lead);
  if (start == std::string::npos || log_line.find(", vendor = ", start) == std::string::npos) return std::nullopt;
  std::string executable;
  std::istringstream{log_line.substr(start + lead.size())} >> std::quoted(executable);
  return executable;
}

std::optional<bool> ask_user() {
  for (std::string line;
       std::cerr << "Was the fault gone? [y]es, [n]o, run it [a]gain, [q]uit: " && std::getline(std::cin, line);) {
    const std::string word = lower_case(trim(line));
    if (word == "y" || word == "yes") return true;
    if (word == "n" || word == "no") return false;
    if (word == "a" || word == "again") return std::nullopt;
    if (word == "q" || word == "quit") throw BisectionPaused{};
  }
  std::cerr << '\n';
  throw BisectionPaused{};
}

}  // namespace

Trials::Trials(std::vector<std::string> command, Environment environment, bool ask, Journal journal,
               fs::path journal_file)
    : command_(std::move(command)),
      environment_(std::move(environment)),
      ask_(ask),
      journal_(std::move(journal)),
      journal_file_(std::move(journal_file)) {
  // Better to learn now that answers cannot be kept than after the first run.
  save_journal(journal_file_, journal_);
}

bool Trials::is_cured_by(const std::vector<settings::Rule>& rules, const std::string& description) {
  const std::string profile = settings::profile_text(rules), trial = hash_of_text(profile);
  const auto known = std::ranges::find(journal_.answers, trial, &Answer::trial);
  if (known != journal_.answers.end()) return known->cured;

  std::optional<bool> cured;
  while (!cured) {
    print_message("run " + std::to_string(journal_.answers.size() + 1) + ": " + description);
    cured = run(profile);
  }
  journal_.answers.push_back({trial, *cured});
  save_journal(journal_file_, journal_);
  return *cured;
}

std::optional<bool> Trials::run(const std::string& profile) {
  const bool is_first = journal_.answers.empty();
  const TemporaryFolder scratch;
  scratch.require_room();
  write_file(scratch / "trial.toml", profile);
  write_file(scratch / "log", "");
  Environment environment = environment_;
  export_setting(environment, Key::Profile, scratch / "trial.toml");
  export_setting(environment, Key::Log, "info");
  export_setting(environment, Key::LogFile, scratch / "log");
  if (is_first) export_setting(environment, Key::DumpDir, scratch / "shaders");

  const ProgramExit ended = run_program(command_, environment);
  if (ended.interrupted) throw BisectionPaused{};
  scratch.require_room();  // Or the log may have lost lines.
  read_log(read_file(scratch / "log"), ended);
  if (is_first) journal_.shaders = shaders_dumped_in(scratch / "shaders");
  if (ask_) return ask_user();
  print_message(ended.status == 0 ? "  cured" : "  not cured: it " + describe(ended));
  return ended.status == 0;
}

void Trials::read_log(const std::string& log, const ProgramExit& ended) {
  constexpr std::string_view kDumpFailure = "spvguard: warning: dump_dir: ";
  bool had_device = false;
  for (const std::string& line : split(log, "\n")) {
    if (line.starts_with(kDumpFailure)) {
      throw Error("the shaders cannot be listed in the temporary folder: " + line.substr(kDumpFailure.size()));
    }
    if (!line.starts_with("spvguard: info: ")) {
      if (shown_log_lines_.insert(line).second) std::cerr << printable(line) << '\n';
    } else if (const std::optional<std::string> executable = executable_with_device(line)) {
      had_device = true;
      if (std::ranges::count(journal_.executables, *executable) == 0) journal_.executables.push_back(*executable);
    }
  }
  if (had_device) return;
  throw Error(
      command_[0] + " " + describe(ended) +
      " without making a Vulkan device under the layer, so the run cannot be judged. The command must start the "
      "program itself, and wait for it.");
}

}  // namespace spvguard::cli
