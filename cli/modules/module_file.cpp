#include "cli/modules/module_file.h"

#include <algorithm>
#include <array>
#include <cctype>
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

using namespace std::string_view_literals;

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

// Empty if the bytes start with no signature that we know.
std::string_view other_binary_format(std::string_view bytes) {
  if (bytes.starts_with("DXBC")) {
    return contains(bytes, "DXIL") ? "DXIL (Direct3D 12 bytecode), not SPIR-V; compile its source with dxc -spirv"
                                   : "a DXBC container (Direct3D bytecode, DXIL or older), not SPIR-V";
  }
  if (bytes.starts_with("DXIL") || bytes.starts_with("BC\xc0\xde")) return "DXIL or other LLVM bitcode, not SPIR-V";
  if (bytes.starts_with(kFossilizeMagic)) return "a Fossilize archive, not a single SPIR-V module";
  if (bytes.starts_with("MTLB")) return "a Metal library, not SPIR-V";
  if (bytes.starts_with("\177ELF")) return "an ELF program or library, not SPIR-V";
  for (const std::string_view signature : {"\x1f\x8b"sv, "PK\3\4"sv, "\x28\xb5\x2f\xfd"sv, "\3757zXZ"sv}) {
    if (bytes.starts_with(signature)) return "a compressed file, not SPIR-V; unpack it first";
  }
  return {};
}

// Without the colours of `spirv-dis --color`, and with line feeds if it has only carriage returns.
std::string plain_text(std::string text) {
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  // In text that has no colour before its first string, such bytes can only be part of a string.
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

// Whether the first line that is no comment is an instruction. Stray text before a module is for the assembler to name.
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

std::string_view other_text_format(std::string_view text) {
  const auto has_any = [&](std::initializer_list<std::string_view> clues) {
    return std::ranges::any_of(clues, [&](std::string_view clue) { return contains(text, clue); });
  };
  constexpr std::string_view kGlsl = "GLSL source, not SPIR-V; compile it first, as with glslangValidator -V";
  if (trim(text).empty()) return "the file is empty but for white space";
  if (has_any({"#version"})) return kGlsl;
  if (has_any({"dx.op.", "!dx."})) return "disassembled DXIL, not SPIR-V";
  if (has_any({"@compute", "@vertex", "@fragment"})) return "WGSL source, not SPIR-V; compile it first";
  if (has_any({"metal_stdlib"})) return "Metal source, not SPIR-V";
  if (has_any({"[numthreads", "SV_", "cbuffer"}))
    return "HLSL source, not SPIR-V; compile it first, as with dxc -spirv";
  if (has_any({"gl_", "void main", "layout(", "layout ("})) return kGlsl;
  if (has_any({"0x07230203"})) return "SPIR-V written out as numbers; give the binary or its assembly text";
  return "text that is not SPIR-V assembly";
}

}  // namespace

ModuleFile decode_module(std::string_view bytes) {
  if (bytes.empty()) throw Error("the file is empty");
  if (starts_like_spirv(bytes)) return decode_binary(bytes);
  if (const std::string_view format = other_binary_format(bytes); !format.empty()) throw Error(std::string(format));
  const std::optional<std::string> text = decode_text(bytes);
  if (!text) throw Error("not SPIR-V: it does not start with the magic number, and it is not text");
  const std::string plain = plain_text(*text);
  if (!is_assembly(plain)) throw Error(std::string(other_text_format(plain)));
  return {assemble(plain)};
}

std::string_view as_bytes(WordSpan words) { return {reinterpret_cast<const char*>(words.data()), words.size_bytes()}; }

Words byte_swapped(Words words) {
  for (Word& word : words) word = __builtin_bswap32(word);
  return words;
}

}  // namespace spvguard::cli
