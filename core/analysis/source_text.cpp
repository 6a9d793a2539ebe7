// Joins the pieces of each embedded file, and numbers its lines as its `#line` directives say.
#include "core/analysis/source_text.h"

#include <charconv>

namespace spvguard {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace

SourceText::SourceText(const Module& module) {
  std::string* last = nullptr;
  const auto add = [&](std::string_view text) {
    module.budget().spend(text.size());
    if (last) *last += text;
  };
  // A file may be embedded in both ways.
  const auto start = [&](Id name, std::string_view text) {
    const auto [file, is_new] = files_.try_emplace(text_of_string(module, name));
    last = is_new ? &file->second.text : nullptr;
    add(text);
  };
  for (const Instruction& source : module.section(Section::Sources)) {
    if (source.is(spv::OpSource) && source.operand_count() > 3) start(source.operand(2), source.string_operand(3));
    if (source.is(spv::OpSourceContinued) && source.operand_count() > 0) add(source.string_operand(0));
  }
  for (const Instruction& debug : module.section(Section::Globals)) {
    const Word number = module.extended_number(debug, InstructionSet::DebugInfo).value_or(0);
    if (number == NonSemanticShaderDebugInfo100DebugSource && debug.operand_count() > 3)
      start(debug.operand(2), text_of_string(module, debug.operand(3)));
    if (number == NonSemanticShaderDebugInfo100DebugSourceContinued && debug.operand_count() > 2)
      add(text_of_string(module, debug.operand(2)));
  }
}

// A later line replaces an earlier one of its number, since glslang puts comments and `#line 1` before the source.
void SourceText::index_lines(std::string_view name, File& file) {
  constexpr std::string_view kDirective = "#line ";
  uint32_t number = 1;
  bool is_in_this_file = true;
  for (std::string_view rest = file.text; !rest.empty();) {
    const size_t end = std::min(rest.find('\n'), rest.size());
    const std::string_view line = trimmed(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (line.starts_with(kDirective)) {
      const std::string_view arguments = trimmed(line.substr(kDirective.size()));
      std::from_chars(arguments.data(), arguments.data() + arguments.size(), number);
      const size_t quote = arguments.find('"');
      if (quote != std::string_view::npos)
        is_in_this_file = arguments.substr(quote + 1, arguments.rfind('"') - quote - 1) == name;
      continue;
    }
    if (is_in_this_file) file.lines[number] = line.substr(0, kLongestLine);
    ++number;
  }
}

std::string_view SourceText::of(SourceLine location) {
  const auto found = files_.find(location.file);
  if (location.line == 0 || found == files_.end()) return {};
  File& file = found->second;
  if (file.lines.empty()) {
    file.lines[0] = {};
    index_lines(location.file, file);
  }
  const auto line = file.lines.find(location.line);
  return line == file.lines.end() ? std::string_view{} : line->second;
}

}  // namespace spvguard
