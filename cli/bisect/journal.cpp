// Reads and writes the journal of a bisection as JSON.
#include "cli/bisect/journal.h"

#include <spvguard/identity.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/json.h"
#include "layer/os/file.h"
#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/save_file.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kJournalVersion = 1;

// Empty without a home.
fs::path state_file(const std::string& name) {
  const fs::path folder = user_folder(current_environment(), UserFolder::State);
  return folder.empty() ? folder : folder / "spvguard" / name;
}

fs::path pointer_to_last() { return state_file("bisect-last"); }

Journal read_journal(const fs::path& file) {
  try {
    const Json json = Json::parse(read_file(file));
    if (json.at("version") != kJournalVersion) throw Error(file.string() + " is from a later version of spvguard");
    Journal journal{file, json.at("question"), json.at("executables")};
    for (const Json& stored : json.at("shaders")) {
      SeenShader& shader = journal.shaders.emplace_back(
          SeenShader{stored.at("hash"), stored.at("label"), stored.at("changed"), stored.value("name", "")});
      if (stored.contains("changed_by")) shader.changed_by = stored.at("changed_by").get<std::set<std::string>>();
      shader.executables = stored.value("executables", shader.executables);
    }
    for (const Json& answer : json.at("answers")) journal.answers.push_back({answer.at("trial"), answer.at("cured")});
    journal.request = {json.value("sets", journal.request.sets), json.value("output", ""), json.value("program", ""),
                       json.value("trial_file", ""), json.value("live", false)};
    journal.pending = json.value("pending", "");
    journal.pending_lists_shaders = json.value("pending_lists_shaders", false);
    journal.unfinished_runs = json.value("unfinished_runs", 0U);
    return journal;
  } catch (const Json::exception&) {
    throw Error(file.string() + " is not the state of a bisection; remove it, or name another file with --state");
  }
}

}  // namespace

std::string hash_of_text(std::string_view text) {
  Words words(text.size() / sizeof(Word) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return hash_text(hash_words(words));
}

// A journal without the details has answers that depend on its list as it is.
void Journal::add_census(const std::vector<SeenModule>& census) {
  if (!shaders.empty() && !shaders.front().changed_by) return;
  std::map<std::string, SeenShader> by_hash;
  for (SeenShader& shader : shaders) by_hash.emplace(shader.hash, std::move(shader));
  for (const SeenModule& module : census) {
    if (std::ranges::count(executables, module.executable) == 0) executables.push_back(module.executable);
    if (module.hash == 0) continue;
    const std::string hash = hash_text(module.hash), name = printable(module.name);
    const SeenShader fresh{hash, name.empty() ? module.stage : module.stage + ", " + name, false,
                           name == module.name ? name : "", std::set<std::string>{}};
    SeenShader& shader = by_hash.try_emplace(hash, fresh).first->second;
    shader.changed |= module.changed;
    if (shader.changed_by) shader.changed_by->insert(module.changed_by.begin(), module.changed_by.end());
    shader.executables.insert(module.executable);
  }
  shaders.clear();
  for (auto& [hash, shader] : by_hash) shaders.push_back(std::move(shader));
}

void Journal::answer(std::string trial, bool cured) {
  answers.push_back({std::move(trial), cured});
  pending.clear();
  unfinished_runs = 0;
  save();
}

void Journal::save() const {
  Json json{{"version", kJournalVersion},
            {"question", question},
            {"executables", executables},
            {"shaders", Json::array()},
            {"answers", Json::array()},
            {"sets", request.sets},
            {"output", request.output},
            {"program", request.program},
            {"trial_file", request.trial_file},
            {"live", request.is_live},
            {"pending", pending},
            {"pending_lists_shaders", pending_lists_shaders},
            {"unfinished_runs", unfinished_runs}};
  for (const SeenShader& shader : shaders) {
    Json& stored = json["shaders"].emplace_back(Json{{"hash", shader.hash},
                                                     {"label", shader.label},
                                                     {"changed", shader.changed},
                                                     {"name", shader.name},
                                                     {"executables", shader.executables}});
    if (shader.changed_by) stored["changed_by"] = *shader.changed_by;
  }
  for (const auto& [trial, cured] : answers) json["answers"].push_back({{"trial", trial}, {"cured", cured}});
  write_file(file, json_text(json) + '\n');
  File(file.c_str(), OpenMode::Read).sync();  // The trial may freeze the machine.
  // A search with a journal of its own must work in a read-only home too.
  if (const fs::path pointer = pointer_to_last(); !pointer.empty())
    std::ignore = save_file(pointer, fs::absolute(file).string());
}

void Journal::remove() const {
  remove_file(file);
  if (read_bytes(pointer_to_last()).contents == fs::absolute(file)) remove_file(pointer_to_last());
  if (request.trial_file.empty()) return;
  remove_file(request.trial_file);
  remove_file(census_file_of(request.trial_file));
}

// The file holds a hash and not the invocation itself, because arguments may be any bytes and JSON must be UTF-8.
Journal load_journal(fs::path file, const std::vector<std::string>& invocation) {
  const std::string question = hash_of_text(join(invocation, "\n"));
  if (file.empty()) file = state_file("bisect-" + question + ".json");
  if (file.empty()) throw Error("HOME is not set, so name a file for the answers with --state");
  Journal journal = fs::exists(file) ? read_journal(file) : Journal{file, question};
  if (journal.question != question)
    throw Error(file.string() + " has the answers for another command, folder or settings");
  return journal;
}

std::optional<Journal> load_last_journal() {
  const fs::path file = read_bytes(pointer_to_last()).contents;
  return !file.empty() && fs::exists(file) ? std::optional{read_journal(file)} : std::nullopt;
}

}  // namespace spvguard::cli
