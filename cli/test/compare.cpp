// Compares values, instruction counts and findings, and lays values out in tables.
#include "cli/test/compare.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "cli/test/references.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr size_t kValuesShown = 16;

// An expectation's values beside the bytes of one run.
class Comparison {
 public:
  Comparison(const ExpectedValues& expected, std::string_view bytes)
      : expected_(expected), bytes_(bytes), offsets_(expected.offsets) {
    for (size_t offset = expected.offset; offsets_.size() < expected.values.size();) {
      offsets_.push_back(offset);
      offset += size_of(expected.values[offsets_.size() - 1].type);
    }
  }

  size_t offset(size_t i) const { return offsets_[i]; }
  std::string text(size_t i) const { return to_text(expected_.values[i].type, bits(i)); }
  bool is_right(size_t i) const { return allows(expected_.values[i], bits(i), expected_.tolerance); }

  std::optional<size_t> first_wrong() const {
    for (size_t i = 0; i < offsets_.size(); ++i) {
      if (!is_right(i)) return i;
    }
    return std::nullopt;
  }

 private:
  uint64_t bits(size_t i) const { return bits_at(bytes_.substr(offsets_[i]), expected_.values[i].type); }

  const ExpectedValues& expected_;
  std::string_view bytes_;
  std::vector<size_t> offsets_;
};

std::string at_line(int line) { return "line " + std::to_string(line) + ": "; }

std::string range_text(const ExpectedCount& expected) {
  std::string least = std::to_string(expected.least);
  if (expected.most == std::numeric_limits<uint32_t>::max()) return least + " or more";
  return expected.most == expected.least ? least : least + " to " + std::to_string(expected.most);
}

bool matches(const ExpectedFinding& expected, const Finding& finding) {
  const auto json = nlohmann::json::parse(to_json_line(finding));
  return std::ranges::all_of(expected.fields, [&](const auto& field) {
    // `other.line` is a member of a member, and `operands.0` an element.
    const nlohmann::json* found = &json;
    for (const std::string& step : split(field.first, ".")) {
      const uint64_t index = parse_number(step).value_or(UINT64_MAX);
      if (found->is_array() ? index >= found->size() : !found->contains(step)) return field.second == "none";
      found = found->is_array() ? &(*found)[index] : &(*found)[step];
    }
    const std::string text = found->is_string() ? found->template get<std::string>() : found->dump();
    return std::ranges::count(split(field.second, "|"), text) != 0;
  });
}

using Row = std::vector<std::string>;

// The first column is aligned left and the others right.
void append_aligned(const std::vector<Row>& rows, std::vector<std::string>& lines) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line = "  " + row[0] + std::string(widths[0] - row[0].size() + 1, ' ');
    for (size_t i = 1; i < row.size(); ++i) line.append(widths[i] - row[i].size(), ' ').append(row[i]);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void tabulate(const Resource& resource, const ExpectedValues& expected, const std::vector<LabelledRun>& runs,
              std::vector<std::string>& lines) {
  const size_t count = expected.values.size();
  const Bytes initial = resource.initial_bytes();
  const Comparison before(expected, initial);
  std::vector<Comparison> results;
  size_t focus = 0;
  for (const LabelledRun& run : runs)
    focus = results.emplace_back(expected, (*run.contents)[expected.result]).first_wrong().value_or(focus);
  const size_t start = focus / kValuesShown * kValuesShown, end = std::min(start + kValuesShown, count);

  std::vector<Row> rows{{"before"}, {"expected"}};
  for (const LabelledRun& run : runs) rows.push_back({run.label});
  for (size_t i = start; i < end; ++i) {
    rows[0].push_back(" " + before.text(i) + " ");
    rows[1].push_back(" " + to_text(expected.values[i]) + " ");
    for (size_t run = 0; run < runs.size(); ++run) {
      const std::string text = results[run].text(i);
      rows[2 + run].push_back(results[run].is_right(i) ? " " + text + " " : "[" + text + "]");
    }
  }
  const size_t offset = before.offset(start);
  const std::string from = expected.name_of ? ", from " + expected.name_of(start)
                           : offset != 0    ? ", from byte " + std::to_string(offset)
                                            : "";
  lines.push_back(resource.name + from + (end < count ? ", in part:" : ":"));
  append_aligned(rows, lines);
}

}  // namespace

Problems compare_values(const Case& test, const std::vector<Bytes>& contents) {
  Problems problems;
  for (const ExpectedValues& expected : test.values) {
    const Comparison found(expected, contents[expected.result]);
    const std::optional<size_t> wrong = found.first_wrong();
    if (!wrong) continue;
    const std::string what = expected.name_of
                                 ? expected.name_of(*wrong) + " is " + found.text(*wrong)
                                 : "'" + test.job.resources[expected.resource].name + "' has " + found.text(*wrong) +
                                       " at byte " + std::to_string(found.offset(*wrong));
    problems.push_back(at_line(expected.line) + what + ", expected " + to_text(expected.values[*wrong]));
  }
  for (const ExpectedFile& expected : test.files) {
    const std::string difference = difference_from(expected, test.job, contents);
    if (!difference.empty()) problems.push_back(at_line(expected.line) + difference);
  }
  return problems;
}

Problems compare_counts(const Case& test, const std::vector<Words>& modules) {
  if (test.counts.empty()) return {};
  std::vector<std::vector<std::string>> words(modules.size());
  std::ranges::transform(modules, words.begin(), disassembly_words);
  Problems problems;
  for (const ExpectedCount& expected : test.counts) {
    ptrdiff_t count = 0;
    for (size_t i = 0; i < modules.size(); ++i) {
      const Stage stage = test.job.shaders[i].stage;
      if (expected.stage.value_or(stage) == stage) count += std::ranges::count(words[i], expected.word);
    }
    if (count >= expected.least && count <= expected.most) continue;
    problems.push_back(at_line(expected.line) + "the driver got " + std::to_string(count) + " " + expected.word +
                       ", expected " + range_text(expected));
  }
  return problems;
}

Problems compare_findings(const Case& test, const std::vector<Finding>& reported) {
  Problems problems;
  for (const ExpectedFinding& expected : *test.findings) {
    if (std::ranges::any_of(reported, [&](const Finding& finding) { return matches(expected, finding); })) continue;
    std::string text = at_line(expected.line) + "no finding has";
    for (const auto& [key, value] : expected.fields) text.append(" ").append(key).append("=").append(value);
    problems.push_back(text);
  }
  for (const Finding& finding : reported) {
    if (std::ranges::none_of(*test.findings, [&](const auto& expected) { return matches(expected, finding); })) {
      problems.push_back("unexpected finding: " + describe(finding));
    }
  }
  return problems;
}

std::vector<std::string> tabulate_values(const Case& test, const std::vector<LabelledRun>& runs, bool only_wrong) {
  std::vector<std::string> lines;
  if (runs.empty()) return lines;
  for (const ExpectedValues& expected : test.values) {
    const auto is_right = [&](const LabelledRun& run) {
      return !Comparison(expected, (*run.contents)[expected.result]).first_wrong();
    };
    if (only_wrong && std::ranges::all_of(runs, is_right)) continue;
    tabulate(test.job.resources[expected.resource], expected, runs, lines);
  }
  return lines;
}

}  // namespace spvguard::runner
