// Splits a test file into directives and shader sections, without interpreting either.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spvguard::runner {

// A mistake in a test file. The message starts with the file and the line.
struct BadTest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

// One line of the form `keyword word... key=value... : values`. The code that interprets it takes out the parts that
// it knows, and then calls `finish`, which throws BadTest if any are left.
class Directive {
 public:
  Directive(const std::string& file, int line, std::string_view text, uint32_t version = 1);

  const std::string& keyword() const { return keyword_; }
  const std::string& text() const { return text_; }
  int line() const { return line_; }
  uint32_t version() const { return version_; }  // Of its file's format.
  std::string place() const { return file_ + ":" + std::to_string(line_); }
  // A path in a test starts from the test's folder, and may have either kind of slash.
  std::filesystem::path folder() const;
  static std::string portable_path(std::string path);

  // Another directive, whose mistakes are laid at this one's line.
  Directive with_text(std::string_view text) const { return {file_, line_, text, version_}; }

  bool has_words() const { return !words_.empty(); }
  std::string take_word(std::string_view what);
  std::optional<std::string> take_option(std::string_view key);
  Pairs take_options() { return std::exchange(options_, {}); }
  std::optional<uint32_t> take_number(std::string_view key, uint32_t lowest = 0);
  std::string take_values() { return std::exchange(values_, {}); }
  bool has_values() const { return !values_.empty(); }
  void finish() const;

  // The position in `names` of the option's value, or `fallback` if the option is absent.
  template <class Enum>
  Enum take_choice(std::string_view key, std::span<const std::string_view> names, Enum fallback) {
    const std::optional<std::string> value = take_option(key);
    return value ? static_cast<Enum>(choose(key, *value, names)) : fallback;
  }

  size_t choose(std::string_view what, std::string_view word, std::span<const std::string_view> names) const;
  uint32_t number(std::string_view text, uint32_t lowest = 0) const;
  double real(std::string_view text) const;
  [[noreturn]] void fail(const std::string& why) const;

 private:
  std::string file_, text_, keyword_, values_;
  int line_;
  uint32_t version_;
  std::vector<std::string> words_, known_options_;
  Pairs options_;
};

// `[compute entry=main]` and the source text under it.
struct Section {
  Directive header;
  std::string source;
};

struct FileParts {
  uint32_t version = 1;
  std::vector<Directive> directives;
  std::vector<Section> sections;
};

FileParts split_into_parts(const std::string& file, std::string_view text);

}  // namespace spvguard::runner
