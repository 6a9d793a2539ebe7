// Lets SPIRV-Tools work on a module that has opcodes or enumerants which it does not know yet.
#pragma once

#include <spvguard/words.h>

#include <string>
#include <vector>

namespace spvguard::cli {

// With a source language that it does not know, such as Slang, given as unknown. That changes no meaning.
Words with_known_language(WordSpan module);

struct SplitModule {
  Words known;                   // Has an OpNop in place of each instruction below.
  std::vector<Words> set_aside;  // The instructions that it cannot parse, and the module's own OpNops.
  std::string first_complaint;   // Empty if it can parse them all.
};

SplitModule set_unknown_aside(WordSpan module);

// Takes the disassembly of `split.known`, and puts the other instructions back as numbers: `!131089 !6029`.
std::string with_numbered_instructions(const std::string& text, const SplitModule& split);

// Whether a string of assembly that is open at the start of the line, or opens in it, is still open at its end.
bool ends_in_string(std::string_view line, bool is_open);

struct PreparedAssembly {
  std::string text;
  bool has_numbered_instructions = false;
};

// The assembler would take a line of numbers for more operands of the line before. This puts an OpNop between them,
// and gives the newer source languages by number.
PreparedAssembly prepare_assembly(const std::string& text);
Words without_nops(WordSpan module);

}  // namespace spvguard::cli
