// Works out a module's hash, name and entry points.
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spvguard/identity.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <map>
#include <spirv/unified1/spirv.hpp>

namespace spvguard {
namespace {

std::string literal_string(WordSpan words) {
  const char* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

// Calls `visit` with each instruction's opcode and operands, until it returns false or the words stop making sense.
void for_each_instruction(WordSpan rest, const auto& visit) {
  while (!rest.empty()) {
    const size_t size = rest[0] >> spv::WordCountShift;
    if (size == 0 || size > rest.size() || !visit(rest[0] & spv::OpCodeMask, rest.subspan(1, size - 1))) return;
    rest = rest.subspan(size);
  }
}

// The OpString of the file that has the entry point, or else of the first compilation unit's. Zero if there is none.
Word file_in_debug_info(WordSpan instructions, Word debug_info) {
  std::map<Word, Word> parts;  // A compilation unit's source, and a source's file.
  Word first_unit = 0, entry_unit = 0;
  for_each_instruction(instructions, [&](Word opcode, WordSpan operands) {
    if (opcode != spv::OpExtInst || operands.size() < 5 || operands[2] != debug_info) return true;
    const Word id = operands[1], number = operands[3];
    if (number == NonSemanticShaderDebugInfo100DebugSource) parts[id] = operands[4];
    if (number == NonSemanticShaderDebugInfo100DebugCompilationUnit && operands.size() > 6) {
      parts[id] = operands[6];
      if (!first_unit) first_unit = id;
    }
    if (number == NonSemanticShaderDebugInfo100DebugEntryPoint && operands.size() > 5) entry_unit = operands[5];
    return entry_unit == 0;
  });
  return parts[parts[entry_unit ? entry_unit : first_unit]];
}

}  // namespace

Identity identify(WordSpan module) {
  constexpr size_t kHeaderWords = 5;
  Identity identity{hash_words(module)};
  if (module.size() < kHeaderWords || module[0] != spv::MagicNumber) return identity;

  // The name is the OpString that OpSource gives as its file. In a module with no OpSource, it is the first OpString.
  // Slang's OpSource gives no file, and its debug information does.
  std::vector<WordSpan> strings;
  Word source_file = 0, debug_info = 0;
  bool has_source = false;
  for_each_instruction(module.subspan(kHeaderWords), [&](Word opcode, WordSpan operands) {
    if (opcode == spv::OpEntryPoint && operands.size() > 2) {
      identity.entry_points.push_back({literal_string(operands.subspan(2)), stage_of_execution_model(operands[0])});
    } else if (opcode == spv::OpString && operands.size() > 1) {
      strings.push_back(operands);
    } else if (opcode == spv::OpSource) {
      has_source = true;
      if (operands.size() > 2 && !source_file) source_file = operands[2];
    } else if (opcode == spv::OpExtInstImport && operands.size() > 1 &&
               literal_string(operands.subspan(1)) == "NonSemantic.Shader.DebugInfo.100") {
      debug_info = operands[0];
    }
    return opcode != spv::OpDecorate && opcode != spv::OpFunction;
  });
  if (has_source && !source_file && debug_info)
    source_file = file_in_debug_info(module.subspan(kHeaderWords), debug_info);
  const auto named =
      std::ranges::find_if(strings, [&](WordSpan string) { return !has_source || string[0] == source_file; });
  if (named != strings.end()) identity.name = literal_string(named->subspan(1));
  return identity;
}

uint64_t hash_words(WordSpan words) { return XXH3_64bits(words.data(), words.size_bytes()); }

std::string hash_text(uint64_t hash) {
  std::array<char, 17> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64, hash);
  return text.data();
}

}  // namespace spvguard
