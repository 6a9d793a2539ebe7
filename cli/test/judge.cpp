// Decides whether a case passed, and describes what the driver did with it when there was no layer.
#include "cli/test/judge.h"

#include <algorithm>
#include <chrono>

#include "cli/test/references.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

void append(std::vector<std::string>& to, const std::vector<std::string>& lines, const std::string& prefix = "") {
  for (const std::string& line : lines) to.push_back(prefix + line);
}

Problems problems_of(const Case& test, const Run& run, Mode mode) {
  Problems problems;
  if (run.finished()) {
    problems = compare_values(test, run.contents);
    append(problems,
           mode == Mode::Reporting ? compare_findings(test, run.findings) : compare_counts(test, run.modules));
  } else {
    problems.push_back(run.reason);
  }
  append(problems, run.problems);
  return problems;
}

struct NamedRun {
  std::string label;
  const Run* run;
};

std::vector<std::string> details_of(const Case& test, const std::vector<NamedRun>& runs, bool has_failed) {
  std::vector<LabelledRun> finished;
  std::vector<std::string> notes;
  for (const auto& [label, run] : runs) {
    if (run->finished()) {
      finished.push_back({label, &run->contents});
    } else {
      notes.push_back(label + ": " + run->reason);
    }
    for (const Finding& finding : run->findings) notes.push_back("finding: " + describe(finding));
    // The output of a run that went well repeats its findings, or is a driver's chatter.
    if (run->finished()) continue;
    std::vector<std::string> output = split(run->output, "\n");
    output.erase(std::unique(output.begin(), output.end()), output.end());
    append(notes, output, "  ");
  }
  std::vector<std::string> lines = tabulate_values(test, finished, has_failed);
  append(lines, notes);
  return lines;
}

}  // namespace

std::string full_name(const std::string& test, const Case& each) {
  return each.name.empty() ? test : test + ":" + each.name;
}

CaseResult FileRunner::run(const std::string& name, const Case& test) {
  const auto start = std::chrono::steady_clock::now();
  CaseResult result{name};
  const Run guarded = run_once(test, Mode::Guarded, options_);
  if (guarded.ending == Ending::Unsupported) return {name, Verdict::Skipped, BareResult::NotRun, "", {guarded.reason}};
  std::vector<NamedRun> runs{{"with the layer", &guarded}};
  Run reporting;
  const bool reports = test.findings && guarded.finished();
  if (reports) {
    reporting = run_once(test, Mode::Reporting, options_);
    runs.push_back({"with report on", &reporting});
  }
  const auto all_problems = [&](const Case& judged) {
    Problems problems = problems_of(judged, guarded, Mode::Guarded);
    Problems more = reports ? problems_of(judged, reporting, Mode::Reporting) : Problems{};
    std::erase_if(more, [&](const std::string& problem) { return std::ranges::count(problems, problem) != 0; });
    append(problems, more, "with report on, ");
    return problems;
  };
  // A run that fails in another way must not become the reference.
  const auto passes_but_for_files = [&] {
    Case without_files = test;
    without_files.files.clear();
    return all_problems(without_files).empty();
  };
  if (guarded.finished() && !test.files.empty())
    look_at_references(test, guarded, options_.update && passes_but_for_files(), result);
  result.problems = all_problems(test);
  if (options_.run_bare) {
    judge_bare(test, result);
    runs.insert(runs.begin(), {"without the layer", &run_bare(test)});
  }
  if (options_.require_control && !has_control(test)) {
    result.problems.emplace_back("no control: this case would pass if the layer did nothing");
  }

  if (!result.problems.empty()) result.verdict = Verdict::Failed;
  append(result.details, result.pictures, "picture: ");
  if (!file_.about.empty()) result.details.push_back(file_.about);
  append(result.details, details_of(test, runs, !result.problems.empty()));
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

void FileRunner::look_at_references(const Case& test, const Run& run, bool may_update, CaseResult& result) {
  std::string stem = result.name;
  std::ranges::replace_if(
      stem, [](char c) { return c == '/' || c == ':' || c == '.'; }, '_');
  for (const ExpectedFile& expected : test.files) {
    const std::string difference = difference_from(expected, test.job, run.contents);
    const bool is_first = may_update && settled_.insert(std::filesystem::weakly_canonical(expected.file)).second;
    if (difference.empty()) continue;
    try {
      const bool is_new = is_first && !std::filesystem::exists(expected.file);
      const std::filesystem::path start = options_.pictures / (stem + "." + std::to_string(expected.line));
      if (!is_new) append(result.pictures, save_pictures(expected, test.job, run.contents, start));
      if (is_first) update_reference(expected, test.job, run.contents);
      if (is_first)
        result.updates.push_back(is_new ? "made " + expected.file.lexically_normal().string()
                                        : "updated " + difference);
    } catch (const std::runtime_error& error) {
      result.details.emplace_back(error.what());
    }
  }
}

const Run& FileRunner::run_bare(const Case& test) {
  const auto [entry, is_new] = bare_runs_.try_emplace(test.job_key);
  if (is_new) entry->second = run_once(test, Mode::Bare, options_);
  return entry->second;
}

void FileRunner::judge_bare(const Case& test, CaseResult& result) {
  const Run& run = run_bare(test);
  const auto fits = [&](const Case& other) {
    // Another case counts only if it has the same job. One marked same_without_layer may expect the overrun itself, so
    // matching it does not show that the driver was safe.
    if (&other != &test && (other.same_without_layer || other.job_key != test.job_key)) return false;
    return other.expects_contents() && compare_values(other, run.contents).empty();
  };
  const auto is_missing = [](const ExpectedFile& expected) {
    std::error_code ignored;
    return !std::filesystem::exists(expected.file, ignored);
  };
  if (!run.finished()) {
    result.bare = run.ending == Ending::TimedOut  ? BareResult::TimedOut
                  : run.ending == Ending::Crashed ? BareResult::Crashed
                                                  : BareResult::Failed;
  } else if (!test.expects_contents() || std::ranges::any_of(test.files, is_missing)) {
    result.bare = BareResult::NoValues;
  } else if (fits(test)) {
    result.bare = BareResult::Right;
  } else if (const auto other = std::ranges::find_if(file_.cases, fits); other != file_.cases.end()) {
    result.bare = BareResult::AsOtherCase;
    result.other_case = other->name.substr(0, other->name.find(':'));
  } else {
    result.bare = BareResult::Wrong;
  }
}

bool FileRunner::fails_without_layer(const Case& test) {
  std::vector<Words> untouched(test.job.shaders.size());
  std::ranges::transform(test.job.shaders, untouched.begin(), &Shader::code);
  if ((test.findings && !test.findings->empty()) || !compare_counts(test, untouched).empty()) return true;
  const Run& run = run_bare(test);
  return run.finished() ? !compare_values(test, run.contents).empty() : run.ending != Ending::Unsupported;
}

// A case has a control if it would fail without the layer, which shows that its passing means something. A case marked
// same_without_layer is meant to pass either way, so it needs some other case of its file to fail instead.
bool FileRunner::has_control(const Case& test) {
  if (fails_without_layer(test)) return true;
  return test.same_without_layer &&
         std::ranges::any_of(file_.cases, [&](const Case& each) { return fails_without_layer(each); });
}

}  // namespace spvguard::runner
