// `spvguard edit` opens a shader in the user's editor, and saves the result as its replacement.
#include "cli/command.h"

#include <algorithm>
#include <memory>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/process.h"
#include "cli/common/profiles.h"
#include "cli/common/set_option.h"
#include "cli/edit/editable.h"
#include "cli/live/running_program.h"
#include "cli/modules/module_file.h"
#include "layer/os/file_system.h"
#include "layer/os/terminal.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "layer/settings/replacements.h"
#include "layer/settings/settings.h"

namespace spvguard::cli::edit_command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples =
    R"(SHADER is a module's file, or a hash or name. That is looked for in dump_dir if you set it, and otherwise in the program
that runs with live=on. The editor is $VISUAL or $EDITOR, and must not return before you have saved.

The replacement goes into replace_dir. If that is not set, a running program gets a folder and a rule among your profiles,
and for a file it is ./replacements. The text is kept in that folder's source/, and the next edit goes on from there.

Examples:
  spvguard edit 3f2a9c0d11e87b64
  spvguard edit dumps/3f2a9c0d11e87b64.in.spv --set replace_dir=fixed
)";

struct Arguments {
  std::string shader, program;
  std::vector<std::string> sets;
  bool assembly = false, by_hash = false;
};

struct Chosen {
  Words code;
  std::string label;
};

// Of the modules that share a name, the one in use stands for the rest.
Chosen choose(const std::string& wanted, const std::vector<SeenModule>& modules, const std::string& place,
              const std::function<Words(uint64_t)>& code_of) {
  const settings::ShaderList list{wanted};
  std::vector<std::string> labels;
  uint64_t hash = 0;
  for (ShaderGroup& group : group_modules(modules)) {
    std::erase_if(group.modules, [&](const SeenModule& one) { return !list.contains({one.hash, one.name}); });
    if (group.modules.empty()) continue;
    labels.push_back(group.label);
    hash = std::ranges::max_element(group.modules, {}, &SeenModule::uses)->hash;
  }
  if (labels.empty()) throw Error("'" + printable(wanted) + "' is no file, and no shader in " + printable(place));
  if (labels.size() > 1) {
    throw Error("'" + printable(wanted) + "' picks " + pluralize(labels.size(), "shader") + ", such as " + labels[0] +
                " and " + labels[1] + "; give one");
  }
  return {code_of(hash), labels[0]};
}

Words read_module(const fs::path& file) {
  const std::string bytes = read_file(file);
  try {
    return decode_module(bytes).words;
  } catch (const Error& error) {
    throw Error(file.string() + ": " + error.what());
  }
}

Chosen choose_among_dumps(const std::string& wanted, const fs::path& folder) {
  std::vector<SeenModule> modules;
  std::error_code ignored;
  for (const std::string& name : names_in(folder, ignored)) {
    if (name.ends_with(".in.spv")) modules.push_back(SeenModule::of(identify(read_module(folder / name))));
  }
  return choose(wanted, modules, folder,
                [&](uint64_t hash) { return read_module(folder / (hash_text(hash) + ".in.spv")); });
}

void run_editor(const fs::path& file) {
  const Environment environment = current_environment();
  std::string editor = variable(environment, "VISUAL");
  if (editor.empty()) editor = variable(environment, "EDITOR");
  if (editor.empty()) editor = "vi";
  constexpr int kCommandNotFound = 127;
  const ProgramExit ended = run_program({"sh", "-c", editor + R"( "$1")", "sh", fs::absolute(file)}, environment);
  if (ended.status != 0)
    throw Error("the editor '" + printable(editor) + "' " + describe(ended) +
                (ended.status == kCommandNotFound ? "; set EDITOR" : "") + ". The text is in " + file.string());
}

// A replacement may have come from elsewhere since, as by `profile install`. The old text would undo it.
void set_aside_if_stale(const fs::path& text, const fs::path& replacement) {
  if (!fs::exists(text) || !fs::exists(replacement) || last_write_time(replacement) <= last_write_time(text)) return;
  try {
    read_module(replacement);
  } catch (const Error&) {
    return;  // Then the text is the way to mend it.
  }
  fs::rename(text, text.string() + ".old");
  print_message("the replacement is newer than its text, which is now " + text.string() + ".old");
}

// The text of an earlier edit, or else that of the replacement or the original.
fs::path prepare_text(const fs::path& replacement, WordSpan original, bool assembly) {
  const std::string stem = replacement.parent_path() / "source" / replacement.stem();
  fs::path glsl = stem + ".glsl", spvasm = stem + ".spvasm";
  for (const fs::path& text : {glsl, spvasm}) set_aside_if_stale(text, replacement);
  const bool has_newer_glsl =
      fs::exists(glsl) && (!fs::exists(spvasm) || last_write_time(glsl) > last_write_time(spvasm));
  if (has_newer_glsl && !assembly) return glsl;
  if (!has_newer_glsl && fs::exists(spvasm)) return spvasm;
  const Words code = fs::exists(replacement) ? read_module(replacement) : Words(original.begin(), original.end());
  const Editable editable = assembly ? as_assembly(code) : make_editable(code);
  write_file(editable.is_glsl ? glsl : spvasm, editable.text);
  return editable.is_glsl ? glsl : spvasm;
}

Words edit_until_valid(const fs::path& text, WordSpan original) {
  while (true) {
    run_editor(text);
    try {
      return build_replacement({read_text(text), text.extension() == ".glsl"}, text, original);
    } catch (const Error& error) {
      print_message(error.what());
      if (stdin_is_terminal() && ask("Edit it again? [y]es, [n]o: ", {"yes", "no"}) == 'y') continue;
      throw Error(
          "nothing was replaced; your text is kept, and the same command opens it again. To start anew, delete " +
          text.string());
    }
  }
}

void add_rule_for(const RunningProgram& program, const fs::path& folder) {
  const settings::Rule rule{.conditions = {condition(settings::Subject::Executable, {program.executable})},
                            .assignments = {{settings::Key::ReplaceDir, folder.filename()}}};
  const fs::path profile = fs::path(folder).replace_extension(".toml");
  add_to_profile(profile, settings::profile_text({&rule, 1}));
  print_message("the rule for later launches is in " + profile.string());
}

int edit(const Arguments& arguments) {
  const settings::ShaderSettings given =
      settings::Settings(gather_or_throw({.command_line = arguments.sets, .environment = current_environment()}))
          .general();
  std::optional<RunningProgram> program;
  Chosen chosen;
  if (fs::is_regular_file(arguments.shader)) {
    chosen.code = read_module(arguments.shader);
    chosen.label = settings::lasting_name(identify(chosen.code));
  } else if (!given.dump_dir.empty()) {
    chosen = choose_among_dumps(arguments.shader, given.dump_dir);
  } else if (arguments.shader.ends_with(".spv")) {
    throw Error("there is no file " + printable(arguments.shader));
  } else {
    program = RunningProgram::find(arguments.program);
    chosen = choose(arguments.shader, program->modules(), program->executable,
                    [&](uint64_t hash) { return program->code_of(hash); });
  }

  fs::path folder = given.replace_dir.empty() && program ? program->replace_dir : given.replace_dir;
  const bool needs_rule = folder.empty() && program;
  if (needs_rule)
    folder = profile_for(program->executable, own_profile_folder(program->is_in_flatpak)).replace_extension(".shaders");
  if (folder.empty()) folder = "replacements";
  const Identity identity = identify(chosen.code);
  fs::path file = arguments.by_hash ? "" : settings::find_replacement(folder, identity);
  if (file.empty()) file = folder / ((arguments.by_hash ? hash_text(identity.hash) : chosen.label) + ".spv");

  const fs::path text = prepare_text(file, chosen.code, arguments.assembly);
  const std::string unedited = read_file(text);
  const Words edited = edit_until_valid(text, chosen.code);
  warn_of_new_needs(edited, chosen.code);
  write_file(file, as_bytes(edited));
  last_write_time(text, last_write_time(file));
  print_message("saved " + file.string());
  if (read_file(text) == unedited)
    print_message("the text is unchanged; to do without the replacement, delete that file");
  if (needs_rule) add_rule_for(*program, folder);
  if (!program) {
    print_message("a program uses it with replace_dir=" + folder.string());
    return kExitSuccess;
  }
  std::vector<std::string> sets;
  if (folder != program->replace_dir) sets.push_back("replace_dir=" + fs::absolute(folder).string());
  try {
    return program->change("set", sets) ? kExitSuccess : kExitFindings;
  } catch (const ProgramEnded&) {
    print_message("the program has ended meanwhile; its next launch uses this with replace_dir=" + folder.string());
    return kExitSuccess;
  }
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("SHADER", arguments->shader, "A hash, a name or a file")->type_name("")->required();
  add_set_option(app, arguments->sets);
  add_program_option(app, arguments->program);
  app.add_flag("--assembly", arguments->assembly, "Edit SPIR-V assembly, even where GLSL would do");
  app.add_flag("--by-hash", arguments->by_hash, "Replace this one module, not all that have its name");
  app.footer(kExamples);
  return [arguments] { return edit(*arguments); };
}

const Command kEdit{47, "edit", "Edit a shader, and save it as a replacement", define};

}  // namespace
}  // namespace spvguard::cli::edit_command
