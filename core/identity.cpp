// Works out a module's hash, name and entry points, without reading the whole module.
#include <spvguard/identity.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <spirv/unified1/spirv.hpp>

namespace spvguard {
namespace {

std::string literal_string(WordSpan words) {
  const char* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

}  // namespace

Identity identify(WordSpan module) {
  constexpr size_t kHeaderWords = 5;
  Identity identity{hash_words(module)};
  if (module.size() < kHeaderWords || module[0] != spv::MagicNumber) return identity;

  // The name is the OpString that OpSource gives as its file. In a module with no OpSource, it is the first OpString.
  std::vector<WordSpan> strings;
  Word source_file = 0;
  bool has_source = false;
  for (WordSpan rest = module.subspan(kHeaderWords); !rest.empty();) {
    const size_t size = rest[0] >> spv::WordCountShift;
    const Word opcode = rest[0] & spv::OpCodeMask;
    if (size == 0 || size > rest.size() || opcode == spv::OpDecorate || opcode == spv::OpFunction) break;
    const WordSpan operands = rest.subspan(1, size - 1);
    rest = rest.subspan(size);
    if (opcode == spv::OpEntryPoint && operands.size() > 2) {
      identity.entry_points.push_back({literal_string(operands.subspan(2)), stage_of_execution_model(operands[0])});
    } else if (opcode == spv::OpString && operands.size() > 1) {
      strings.push_back(operands);
    } else if (opcode == spv::OpSource) {
      has_source = true;
      if (operands.size() > 2 && !source_file) source_file = operands[2];
    }
  }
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
