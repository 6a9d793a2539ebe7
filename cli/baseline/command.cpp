// `spvguard baseline` makes a baseline from reports, or brings one up to date.
#include "cli/command.h"

#include <algorithm>
#include <map>
#include <memory>

#include "cli/baseline/baseline.h"
#include "cli/baseline/entries.h"
#include "cli/common/console.h"
#include "cli/common/files.h"
#include "layer/findings/report.h"
#include "layer/os/save_file.h"
#include "layer/os/text.h"

namespace spvguard::cli::baseline_command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples =
    R"(An entry names its finding by the shader, the statement and the variable, so it outlasts recompiling and edits
elsewhere. If the output exists, the entries that no report has are dropped, and the others keep their comments. So give
the reports of all the runs that use it.

Examples:
  spvguard run --report found.jsonl -- ./tests
  spvguard baseline found.jsonl -o known.jsonl
  spvguard run --fail-on-findings --baseline known.jsonl -- ./tests
)";

struct Arguments {
  std::vector<std::string> reports;
  std::string output;
  bool only_drop = false;
};

struct Draft {
  Json entry;
  std::set<std::string> places;
  std::set<Json> comments;  // Of the entries that it stands in for.
};

Json as_one_comment(const std::set<Json>& comments) {
  if (comments.size() == 1) return *comments.begin();
  std::vector<std::string> texts;
  texts.reserve(comments.size());
  for (const Json& comment : comments)
    texts.push_back(comment.is_string() ? comment.get<std::string>() : json_text(comment));
  return join(texts, "; ");
}

std::vector<Finding> read_findings(const Arguments& arguments) {
  std::vector<Finding> findings;
  for (const std::string& file : arguments.reports) {
    if (std::error_code ignored; fs::equivalent(file, arguments.output, ignored))
      throw Error(file + " would be overwritten; write to another file");
    ReportContents report = parse_report(read_text(file), file);
    if (!report.error.empty()) throw Error(report.error);
    std::ranges::move(report.findings, std::back_inserter(findings));
  }
  return findings;
}

class Update {
 public:
  Update(Baseline old, bool only_drop) : old_(std::move(old)), is_used_(old_.entries().size()), only_drop_(only_drop) {}

  // An entry that the user has made lasting stays as it is. One that is tied to the code gives way to a lasting one.
  void add(const Finding& finding) {
    const Json actual = fields_of(finding);
    std::vector<size_t> tied;
    bool is_covered = false;
    for (size_t i = 0; i < is_used_.size(); ++i) {
      const Baseline::Entry& entry = old_.entries()[i];
      if (!entry.matches(finding, actual)) continue;
      if (entry.is_tied_to_code()) {
        tied.push_back(i);
      } else {
        is_used_[i] = true;
        is_covered = true;
        draft_of(entry.original).places.insert(place_of(finding));
      }
    }
    if (is_covered || (only_drop_ && tied.empty())) return;
    Json entry = lasting_entry(finding);
    entry["places"] = 1;
    Draft& draft = draft_of(entry);
    if (tied.empty() && draft.places.empty()) print_message("added: " + describe(finding));
    for (const size_t i : tied) {
      is_used_[i] = true;
      if (const Json& old = old_.entries()[i].original; old.contains("comment")) draft.comments.insert(old["comment"]);
    }
    draft.places.insert(place_of(finding));
    new_ones_.insert(&draft);
  }

  // Sorted, so that a change shows as one in a diff.
  std::string finish() {
    for (size_t i = 0; i < is_used_.size(); ++i) {
      if (!is_used_[i]) print_message("dropped: " + json_text(old_.entries()[i].original));
    }
    std::string text;
    for (auto& [key, draft] : drafts_) {
      const size_t before = draft.entry.value("places", size_t{0}), now = draft.places.size();
      const bool is_new = new_ones_.contains(&draft);
      if (before != 0 && now > before && !is_new && !only_drop_) print_message("added a place to: " + key);
      if (before != 0) draft.entry["places"] = only_drop_ && !is_new ? std::min(before, now) : now;
      if (!draft.comments.empty()) draft.entry["comment"] = as_one_comment(draft.comments);
      text += json_text(draft.entry) + '\n';
    }
    return text;
  }

  size_t size() const { return drafts_.size(); }

 private:
  Draft& draft_of(const Json& entry) { return drafts_.try_emplace(json_text(entry), Draft{entry}).first->second; }

  const Baseline old_;
  std::vector<bool> is_used_;  // By old entry.
  const bool only_drop_;
  std::map<std::string, Draft> drafts_;
  std::set<const Draft*> new_ones_;
};

int make_baseline(const Arguments& arguments) {
  const std::vector<Finding> findings = read_findings(arguments);
  const bool exists = !arguments.output.empty() && fs::exists(arguments.output) && !is_stream(arguments.output);
  Update update(exists ? Baseline(arguments.output) : Baseline(), arguments.only_drop);
  for (const Finding& finding : findings) update.add(finding);
  if (std::ranges::any_of(findings, [](const Finding& one) { return one.site.source.empty(); }))
    print_message(
        "some shaders hold no source, so their entries go by the variable alone, and may fit another shader; "
        "compile with -g to tell statements apart");
  const std::string text = update.finish();
  if (arguments.output.empty()) {
    print(text);
  } else {
    write_file(arguments.output, text);
    print_message(arguments.output + " has " + std::to_string(update.size()) +
                  (update.size() == 1 ? " entry" : " entries"));
  }
  return kExitSuccess;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("reports", arguments->reports, "As spvguard run wrote them")->type_name("FILE")->required();
  CLI::Option* output =
      app.add_option("-o,--output", arguments->output, "The baseline to make or update; without it, print one")
          ->type_name("FILE");
  app.add_flag("--only-drop", arguments->only_drop, "Drop what no longer occurs, and accept nothing new")
      ->needs(output);
  app.footer(kExamples);
  return [arguments] { return make_baseline(*arguments); };
}

const Command kBaseline{42, "baseline", "Make or update a list of known findings, which outlasts recompiling", define};

}  // namespace
}  // namespace spvguard::cli::baseline_command
