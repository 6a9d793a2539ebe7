// Updates the report's lines in place, under the file's lock.
#include "layer/findings/report.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <system_error>

#include "layer/findings/status.h"
#include "layer/os/last_error.h"
#include "layer/os/locked_file.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

// The finding's line, with room for the largest count.
std::string padded_line(const Finding& finding) {
  constexpr size_t kMostDigits = std::numeric_limits<uint64_t>::digits10 + 1;
  return to_json_line(finding) + std::string(kMostDigits - std::to_string(finding.hits).size(), ' ');
}

// Drops a last line that was left unfinished because its writer died.
std::string_view without_cut_off_line(std::string_view text) {
  const std::string_view last = text.substr(text.rfind('\n') + 1);
  constexpr std::string_view kStart = R"({"version":)";
  const bool is_ours = last.starts_with(kStart) || kStart.starts_with(last);
  if (is_ours && !from_json_line(last)) text.remove_suffix(last.size());
  return text;
}

std::string resolved(const std::string& destination) {
  if (destination == kReportToStderr) return "";
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(destination, error);
  return error ? destination : absolute.string();
}

}  // namespace

Report::Report(const std::string& destination, AllowedFolders allowed)
    : path_(resolved(destination)), allowed_(std::move(allowed)) {}

Report::Added Report::add(std::span<const Finding> findings) {
  const std::scoped_lock lock(mutex_);
  Added added;
  for (const Finding& finding : findings) {
    if (seen_.insert(finding.key()).second) added.first_seen.push_back(finding);
  }
  if (std::string refusal; !path_.empty() && !store(findings, added.first_seen, refusal) && !failed_) {
    failed_ = true;
    const std::string cause = last_error();
    added.refused = !refusal.empty();
    added.error = printable(added.refused ? "report: a profile may not write " + path_ + " (" + refusal +
                                                "), so findings go to stderr"
                                          : "cannot write the report " + path_ + ": " + cause);
    post_status(StatusEvent::Incomplete, added.error);
  }
  return added;
}

bool Report::store(std::span<const Finding> findings, std::span<const Finding> first_seen, std::string& refusal) {
  OpenedOutput opened = open_output(path_, allowed_, OutputKind::Report);
  const LockedFile file(std::move(opened.file));
  refusal = std::move(opened.refusal);
  if (!file.is_open()) return false;
  const std::optional<uint64_t> size = file.size();
  // What went into a pipe cannot be updated.
  if (!size) return std::ranges::all_of(first_seen, [&](auto& each) { return file.write(to_json_line(each) + '\n'); });
  if (findings.empty()) return true;
  // Other processes only append, so the lines that are known stay where they are. `merge` notices if they have not.
  const bool has_grown = *size > indexed_size_ && indexed_size_ != 0 && file.read_at(indexed_size_ - 1, 1) == "\n";
  if (*size != indexed_size_ && !index_lines(file, has_grown ? indexed_size_ : 0)) return false;
  if (!std::ranges::all_of(findings, [&](const Finding& finding) { return merge(file, finding); })) return false;
  // The machine may freeze next.
  if (findings.front().site.kind == FindingKind::Hang) file.sync();
  return true;
}

// Finds each site's line from `start` on, and leaves the file ending in a line feed.
bool Report::index_lines(const LockedFile& file, uint64_t start) {
  const std::optional<std::string> contents = file.read_at(start);
  if (!contents) return false;
  const std::string_view text = without_cut_off_line(*contents);
  const uint64_t end = start + text.size();
  const bool is_open_ended = !text.empty() && text.back() != '\n';
  if (text.size() != contents->size() && !file.truncate(end)) return false;
  if (is_open_ended && !file.write_at(end, "\n")) return false;

  if (start == 0) lines_.clear();
  for (const std::string_view line : split_lines(text)) {
    const uint64_t offset = start + static_cast<uint64_t>(line.data() - text.data());
    if (const auto finding = from_json_line(line)) lines_.emplace(finding->key(), Line{offset, line.size()});
  }
  indexed_size_ = end + (is_open_ended ? 1 : 0);
  return true;
}

bool Report::merge(const LockedFile& file, const Finding& finding) {
  // The second try is for a file that was replaced by another of the same size.
  for (int tries = 0; tries < 2; ++tries) {
    const auto known = lines_.find(finding.key());
    if (known == lines_.end()) break;
    const Line line = known->second;
    std::optional<Finding> stored = from_json_line(file.read_at(line.offset, line.size).value_or(""));
    if (stored && stored->key() == finding.key()) {
      stored->hits += finding.hits;
      return replace(file, line, *stored);
    }
    if (!index_lines(file)) return false;
  }
  return append(file, finding);
}

bool Report::append(const LockedFile& file, const Finding& finding) {
  const std::string text = padded_line(finding);
  if (!file.write_at(indexed_size_, text + '\n')) {
    const PreserveLastError preserve;
    file.truncate(indexed_size_);
    return false;
  }
  lines_[finding.key()] = {indexed_size_, text.size()};
  indexed_size_ += text.size() + 1;
  return true;
}

bool Report::replace(const LockedFile& file, Line line, const Finding& finding) {
  std::string text = padded_line(finding);
  if (text.size() <= line.size) {
    text.resize(line.size, ' ');
    return file.write_at(line.offset, text);
  }
  // An editor has stripped the padding, so the rest of the file must move to make room.
  const std::optional<std::string> rest = file.read_at(line.offset + line.size);
  return rest && file.write_at(line.offset, text + *rest) && index_lines(file);
}

ReportContents read_report(const std::string& path) {
  const std::optional<std::string> text = LockedFile(path, OpenMode::Read).read();
  if (!text) {
    const std::string cause = last_error();
    return {.error = "cannot read the report " + printable(path) + ": " + cause};
  }
  return parse_report(*text, path);
}

ReportContents parse_report(std::string_view text, const std::string& path) {
  ReportContents contents;
  std::map<SiteKey, size_t> positions;
  size_t number = 0;
  for (const std::string_view line : split_lines(without_cut_off_line(text))) {
    ++number;
    if (std::optional<Finding> finding = from_json_line(line)) {
      const auto [known, is_new] = positions.emplace(finding->key(), contents.findings.size());
      if (is_new) {
        contents.findings.push_back(std::move(*finding));
      } else {
        contents.findings[known->second].hits += finding->hits;
      }
    } else if (contents.error.empty() && line.find_first_not_of(" \t\r") != std::string_view::npos) {
      contents.error = printable(path) + ":" + std::to_string(number) + ": this line is not a finding";
    }
  }
  return contents;
}

}  // namespace spvguard
