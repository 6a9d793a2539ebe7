// Compares values, instruction counts and findings, and lays values out in tables.
#include "cli/test/compare.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr size_t kValuesShown = 16;

struct ActualValue {
  size_t offset;
  std::string text;
  bool allowed;
};

std::vector<ActualValue> actual_values(const ExpectedValues& expected, std::string_view bytes) {
  std::vector<ActualValue> found;
  size_t offset = expected.offset;
  for (const Value& value : expected.values) {
    const uint64_t bits = bits_at(bytes.substr(offset), value.type);
    found.push_back({offset, to_text(value.type, bits), allows(value, bits, expected.tolerance)});
    offset += size_of(value.type);
  }
  return found;
}

size_t first_wrong(const std::vector<ActualValue>& found) {
  return static_cast<size_t>(std::ranges::find(found, false, &ActualValue::allowed) - found.begin());
}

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
      if (found->is_array() ? index >= found->size() : !found->contains(step)) return false;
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
  const std::vector<ActualValue> before = actual_values(expected, resource.initial_bytes());
  std::vector<std::vector<ActualValue>> results;
  size_t focus = 0;
  for (const LabelledRun& run : runs) {
    results.push_back(actual_values(expected, (*run.contents)[expected.resource]));
    if (const size_t wrong = first_wrong(results.back()); wrong < count) focus = wrong;
  }
  const size_t start = focus / kValuesShown * kValuesShown, end = std::min(start + kValuesShown, count);

  std::vector<Row> rows{{"before"}, {"expected"}};
  for (const LabelledRun& run : runs) rows.push_back({run.label});
  for (size_t i = start; i < end; ++i) {
    rows[0].push_back(" " + before[i].text + " ");
    rows[1].push_back(" " + to_text(expected.values[i]) + " ");
    for (size_t run = 0; run < runs.size(); ++run) {
      const ActualValue& found = results[run][i];
      rows[2 + run].push_back(found.allowed ? " " + found.text + " " : "[" + found.text + "]");
    }
  }
  const size_t offset = before[start].offset;
  lines.push_back(resource.name + (offset != 0 ? ", from byte " + std::to_string(offset) : "") +
                  (end < count ? ", in part:" : ":"));
  append_aligned(rows, lines);
}

}  // namespace

Problems compare_values(const Case& test, const std::vector<Bytes>& contents) {
  Problems problems;
  for (const ExpectedValues& expected : test.values) {
    const std::vector<ActualValue> found = actual_values(expected, contents[expected.resource]);
    const size_t wrong = first_wrong(found);
    if (wrong == found.size()) continue;
    problems.push_back(at_line(expected.line) + "'" + test.job.resources[expected.resource].name + "' has " +
                       found[wrong].text + " at byte " + std::to_string(found[wrong].offset) + ", expected " +
                       to_text(expected.values[wrong]));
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

std::vector<std::string> tabulate_values(const Case& test, const std::vector<LabelledRun>& runs) {
  std::vector<std::string> lines;
  if (runs.empty()) return lines;
  for (const ExpectedValues& expected : test.values) {
    tabulate(test.job.resources[expected.resource], expected, runs, lines);
  }
  return lines;
}

}  // namespace spvguard::runner
