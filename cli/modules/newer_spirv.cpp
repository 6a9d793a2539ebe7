// Asks the parser about one instruction at a time.
#include "cli/modules/newer_spirv.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <spirv/unified1/spirv.hpp>

#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr Word kNop = 1 << spv::WordCountShift | spv::OpNop;

// They follow HLSL in SPIR-V's list.
constexpr auto kNewerLanguages =
    std::to_array<std::string_view>({"CPP_for_OpenCL", "SYCL", "HERO_C", "NZSL", "WGSL", "Slang", "Zig", "Rust"});

// Copies the module, with `edit` adding what stands for each instruction. Words that make no sense are copied as they
// are.
Words map_instructions(WordSpan module, const auto& edit) {
  WordSpan rest = module.subspan(std::min(module.size(), kHeaderWords));
  Words result(module.begin(), rest.begin());
  for (size_t size = 0; !rest.empty(); rest = rest.subspan(size)) {
    size = rest[0] >> spv::WordCountShift;
    if (size == 0 || size > rest.size()) break;
    edit(rest.first(size), result);
  }
  result.insert(result.end(), rest.begin(), rest.end());
  return result;
}

void append(Words& words, WordSpan more) { words.insert(words.end(), more.begin(), more.end()); }

// Alone, an instruction may also lack the types that it refers to. Those complaints start with other words.
std::string complaint_about(spv_const_context context, WordSpan header, WordSpan instruction) {
  Words alone(header.begin(), header.end());
  append(alone, instruction);
  spv_diagnostic diagnostic = nullptr;
  spvBinaryParse(context, nullptr, alone.data(), alone.size(), nullptr, nullptr, &diagnostic);
  const std::string text = diagnostic != nullptr ? diagnostic->error : "";
  spvDiagnosticDestroy(diagnostic);
  const bool is_unknown = text.starts_with("Invalid opcode") || matches_pattern("Invalid * operand: *", text);
  return is_unknown ? text : "";
}

// Replaces each line that starts outside a string.
std::string map_lines(const std::string& text, const auto& edit) {
  std::string result;
  for (bool is_open = false; const std::string_view line : split_lines(text)) {
    result += (is_open ? std::string(line) : edit(line)) + '\n';
    is_open = ends_in_string(line, is_open);
  }
  return result;
}

}  // namespace

bool ends_in_string(std::string_view line, bool is_open) {
  for (size_t at = 0; at < line.size() && (is_open || line[at] != ';'); ++at) {
    if (line[at] == '"') is_open = !is_open;
    if (line[at] == '\\') ++at;
  }
  return is_open;
}

Words with_known_language(WordSpan module) {
  return map_instructions(module, [](WordSpan instruction, Words& result) {
    const size_t start = result.size();
    append(result, instruction);
    const bool is_source = (instruction[0] & spv::OpCodeMask) == spv::OpSource && instruction.size() > 1;
    if (is_source && instruction[1] > spv::SourceLanguageHLSL) result[start + 1] = spv::SourceLanguageUnknown;
  });
}

SplitModule set_unknown_aside(WordSpan module) {
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                             spvContextDestroy);
  SplitModule split;
  split.known = map_instructions(module, [&](WordSpan instruction, Words& result) {
    const std::string complaint = complaint_about(context.get(), module.first(kHeaderWords), instruction);
    if (complaint.empty() && instruction[0] != kNop) return append(result, instruction);
    if (split.first_complaint.empty()) split.first_complaint = complaint;
    split.set_aside.emplace_back(instruction.begin(), instruction.end());
    result.push_back(kNop);
  });
  return split;
}

std::string with_numbered_instructions(const std::string& text, const SplitModule& split) {
  size_t next = 0;
  return map_lines(text, [&](std::string_view line) {
    if (trim(line) != "OpNop") return std::string(line);
    const Words& instruction = split.set_aside.at(next++);
    std::string numbers;
    for (const Word word : instruction) numbers += '!' + std::to_string(word) + ' ';
    return numbers + "; opcode " + std::to_string(instruction[0] & spv::OpCodeMask) + ", newer than this SPIRV-Tools";
  });
}

PreparedAssembly prepare_assembly(const std::string& text) {
  PreparedAssembly prepared;
  prepared.text = map_lines(text, [&](std::string_view line) {
    std::string edited(line);
    const std::string_view code = trim(line);
    if (code.starts_with('!') && code.find("; opcode ") != std::string_view::npos) {
      prepared.has_numbered_instructions = true;
      return "OpNop " + edited;
    }
    for (Word language = spv::SourceLanguageHLSL + 1; const std::string_view name : kNewerLanguages) {
      if (code.starts_with("OpSource " + std::string(name) + " "))
        edited.replace(edited.find(name), name.size(), '!' + std::to_string(language));
      ++language;
    }
    return edited;
  });
  return prepared;
}

Words without_nops(WordSpan module) {
  return map_instructions(module, [](WordSpan instruction, Words& result) {
    if (instruction[0] != kNop) append(result, instruction);
  });
}

}  // namespace spvguard::cli
