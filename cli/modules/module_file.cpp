// Decodes binary SPIR-V or assembly text, and names the files that people most often give by mistake.
#include "cli/modules/module_file.h"

#include <algorithm>
#include <cstring>
#include <spirv/unified1/spirv.hpp>
#include <sstream>

#include "cli/common/error.h"
#include "cli/modules/fossilize.h"
#include "cli/modules/spirv_tools.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

constexpr std::string_view kLittleEndianMagic = "\x03\x02\x23\x07", kBigEndianMagic = "\x07\x23\x02\x03";
constexpr size_t kHeaderBytes = 5 * sizeof(Word);

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool starts_like_spirv(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, sizeof(Word));
  return kLittleEndianMagic.starts_with(start) || kBigEndianMagic.starts_with(start);
}

ModuleFile decode_binary(std::string_view bytes) {
  const std::string size = "truncated SPIR-V: its size, " + std::to_string(bytes.size()) + ", ";
  if (bytes.size() < kHeaderBytes) throw Error(size + "is less than the header's 20 bytes");
  if (bytes.size() % sizeof(Word) != 0) throw Error(size + "is not a multiple of 4 bytes");
  Words words(bytes.size() / sizeof(Word));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == spv::MagicNumber) return {std::move(words)};
  return {byte_swapped(std::move(words)), true};
}

// Removes the terminal colour codes that `spirv-dis --color` writes.
std::string without_colours(const std::string& text) {
  // Coloured output has a code before its first string literal. Otherwise such bytes are a string's own, and stay.
  constexpr std::string_view kColour = "\x1b[";
  if (text.find(kColour) >= text.find('"')) return text;
  std::string plain;
  for (size_t at = 0; at < text.size();) {
    const size_t colour = std::min(text.find(kColour, at), text.size());
    plain.append(text, at, colour - at);
    at = std::min(text.find('m', colour), text.size()) + 1;
  }
  return plain;
}

// Whether to give the text to the assembler, which names the line of any mistake. It has the instruction that every
// module has, or it starts with another.
bool is_assembly(const std::string& text) {
  if (contains(text, "OpMemoryModel")) return true;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view code = trim(line);
    if (code.empty() || code.starts_with(';')) continue;
    return code.starts_with('%') || (code.starts_with("Op") && code.size() > 2 && code[2] >= 'A' && code[2] <= 'Z');
  }
  return false;
}

// Names the two usual mistakes: a shader's source, and a clone made without Git LFS.
const char* describe_other_text(std::string_view text) {
  if (trim(text).empty()) return "the file is empty but for white space";
  if (text.starts_with("version https://git-lfs")) return "a Git LFS pointer, not SPIR-V; run git lfs pull";
  if (contains(text, "#version")) return "GLSL source, not SPIR-V; compile it first, as with glslangValidator -V";
  if (contains(text, "[numthreads") || contains(text, "SV_")) {
    return "HLSL source, not SPIR-V; compile it first, as with dxc -spirv";
  }
  return "text that is not SPIR-V assembly; if it is GLSL, HLSL or WGSL source, compile it first";
}

}  // namespace

ModuleFile decode_module(std::string_view bytes) {
  if (bytes.empty()) throw Error("the file is empty");
  if (starts_like_spirv(bytes)) return decode_binary(bytes);
  if (bytes.starts_with("DXBC")) {
    throw Error("a DXBC or DXIL container (Direct3D bytecode), not SPIR-V; compile its source with dxc -spirv");
  }
  if (bytes.starts_with(kFossilizeMagic)) throw Error("a Fossilize archive, not a single SPIR-V module");
  const std::optional<std::string> text = decode_text(bytes);
  if (!text) throw Error("not SPIR-V: it does not start with the magic number, and it is not text");
  const std::string plain = without_colours(*text);
  if (!is_assembly(plain)) throw Error(describe_other_text(plain));
  return {assemble(plain)};
}

std::string_view as_bytes(WordSpan words) { return {reinterpret_cast<const char*>(words.data()), words.size_bytes()}; }

Words byte_swapped(Words words) {
  for (Word& word : words) word = __builtin_bswap32(word);
  return words;
}

}  // namespace spvguard::cli
