// Compares inputs by their text, since no block is known yet.
#include "cli/test/format/step_inputs.h"

#include <algorithm>

#include "cli/test/format/case_reader.h"

namespace spvguard::runner {
namespace {

bool is_input(const Directive& directive) { return sets_state(directive) || directive.keyword() == "write"; }

// "write d.v" is a part of "write d", and "write data" is not.
bool is_part_of(const std::string& part, const std::string& whole) {
  return part.starts_with(whole) &&
         (part.size() == whole.size() || std::string_view(".[").find(part[whole.size()]) != std::string_view::npos);
}

}  // namespace

bool sets_state(const Directive& directive) {
  constexpr auto kKeywords = std::to_array<std::string_view>({"bind", "push", "push_constants", "specialization"});
  return std::ranges::count(kKeywords, directive.keyword()) != 0;
}

std::string subject_of(Directive directive) {
  if (directive.keyword().starts_with("push"))
    return directive.has_words() ? "push." + directive.take_word("") : "push";
  std::string subject = directive.keyword() + ' ';
  if (directive.keyword() != "bind") return subject + (directive.has_words() ? directive.take_word("") : "");
  subject += directive.take_option("set").value_or("0");
  for (const char* key : {"to", "binding", "location"}) subject += ' ' + directive.take_option(key).value_or("");
  return subject;
}

std::vector<Directive> with_case_inputs_in_place(const std::vector<Directive>& directives, size_t first_own) {
  const auto shared = std::span(directives).first(first_own), own = std::span(directives).subspan(first_own);
  if (std::ranges::any_of(own, is_command) || std::ranges::none_of(shared, is_command)) return directives;
  std::vector<Directive> inputs, all;
  std::ranges::copy_if(own, std::back_inserter(inputs), is_input);
  const auto first_command = std::ranges::find_if(shared, is_command);
  all.assign(shared.begin(), first_command);
  all.insert(all.end(), inputs.begin(), inputs.end());
  for (const Directive& directive : std::span(first_command, shared.end())) {
    all.push_back(directive);
    if (!is_input(directive)) continue;
    const std::string changed = subject_of(directive);
    std::ranges::copy_if(inputs, std::back_inserter(all), [&](const Directive& input) {
      const std::string subject = subject_of(input);
      return is_part_of(subject, changed) || is_part_of(changed, subject);
    });
  }
  std::ranges::remove_copy_if(own, std::back_inserter(all), is_input);
  return all;
}

}  // namespace spvguard::runner
