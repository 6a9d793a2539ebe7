// Reads and writes the journal of a bisection as JSON.
#include "cli/bisect/journal.h"

#include <spvguard/identity.h>

#include <cstring>

#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/json.h"
#include "layer/os/folders.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"

namespace spvguard::cli {
namespace {

constexpr int kJournalVersion = 1;

// The file holds a hash and not the invocation itself, because arguments may be any bytes and JSON must be UTF-8.
std::string fingerprint(const std::vector<std::string>& invocation) { return hash_of_text(join(invocation, "\n")); }

}  // namespace

std::string hash_of_text(std::string_view text) {
  Words words(text.size() / sizeof(Word) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return hash_text(hash_words(words));
}

std::filesystem::path journal_path(const std::vector<std::string>& invocation) {
  const auto folder = user_folder(current_environment(), UserFolder::State);
  if (folder.empty()) throw Error("HOME is not set, so name a file for the answers with --state");
  return folder / "spvguard" / ("bisect-" + fingerprint(invocation) + ".json");
}

Journal load_journal(const std::filesystem::path& path, const std::vector<std::string>& invocation) {
  Journal journal{.invocation = invocation};
  if (!std::filesystem::exists(path)) return journal;
  try {
    const Json json = Json::parse(read_file(path));
    if (json.at("version") != kJournalVersion) throw Error(path.string() + " is from a later version of spvguard");
    if (json.at("question") != fingerprint(invocation)) {
      throw Error(path.string() + " has the answers for another command, folder or settings");
    }
    json.at("executables").get_to(journal.executables);
    for (const Json& shader : json.at("shaders")) {
      journal.shaders.push_back({shader.at("hash"), shader.at("label"), shader.at("changed")});
    }
    for (const Json& answer : json.at("answers")) journal.answers.push_back({answer.at("trial"), answer.at("cured")});
  } catch (const Json::exception&) {
    throw Error(path.string() + " is not the state of a bisection; remove it, or name another file with --state");
  }
  return journal;
}

void save_journal(const std::filesystem::path& path, const Journal& journal) {
  Json json{{"version", kJournalVersion},
            {"question", fingerprint(journal.invocation)},
            {"executables", journal.executables},
            {"shaders", Json::array()},
            {"answers", Json::array()}};
  for (const auto& [hash, label, changed] : journal.shaders) {
    json["shaders"].push_back({{"hash", hash}, {"label", label}, {"changed", changed}});
  }
  for (const auto& [trial, cured] : journal.answers) json["answers"].push_back({{"trial", trial}, {"cured", cured}});
  write_file(path, json_text(json) + '\n');
}

}  // namespace spvguard::cli
