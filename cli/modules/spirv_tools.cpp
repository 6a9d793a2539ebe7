// Calls SPIRV-Tools, and turns its diagnostics into one-line messages.
#include "cli/modules/spirv_tools.h"

#include <algorithm>
#include <optional>
#include <spirv-tools/libspirv.hpp>

#include "cli/common/error.h"
#include "cli/modules/newer_spirv.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

constexpr size_t kVersionWord = 1, kBoundWord = 3;
constexpr Word kNewestMinorVersion = 6;

constexpr Word version_word(Word minor) { return 1U << 16 | minor << 8; }

// Keeps the first line of the first message.
struct Tools : spvtools::SpirvTools {
  explicit Tools(spv_target_env environment) : SpirvTools(environment) {
    SetMessageConsumer([this](spv_message_level_t level, const char*, const spv_position_t& at, std::string_view text) {
      if (level > SPV_MSG_ERROR || !message.empty()) return;
      message = printable(text.substr(0, text.find('\n')));
      position = at;
    });
  }
  std::string message;
  spv_position_t position{};
};

std::string first_validation_error(WordSpan module, spv_target_env environment) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  const Tools tools(environment);
  const Words known = with_known_language(module);
  if (tools.Validate(known.data(), known.size(), options)) return "";
  return tools.message.empty() ? "rejected without a reason" : tools.message;
}

std::optional<Word> declared_minor_version(const std::string& text) {
  constexpr std::string_view kComment = "; Version: 1.";
  const size_t found = text.find(kComment);
  if (found == std::string::npos || found > text.find("OpMemoryModel")) return std::nullopt;
  const Word minor = text[found + kComment.size()] - '0';
  return minor <= kNewestMinorVersion ? std::optional(minor) : std::nullopt;
}

Word declared_bound(const std::string& text) {
  constexpr std::string_view kComment = "; Bound: ";
  const size_t found = text.find(kComment);
  if (found == std::string::npos) return 0;
  const size_t start = found + kComment.size();
  return static_cast<Word>(parse_number(text.substr(start, text.find('\n', start) - start)).value_or(0));
}

// The version decides what a rewrite may emit, and which devices take the result.
void set_oldest_valid_version(Words& module) {
  for (Word minor = 0; minor <= kNewestMinorVersion; ++minor) {
    module[kVersionWord] = version_word(minor);
    if (first_validation_error(module, SPV_ENV_UNIVERSAL_1_6).empty()) return;
  }
}

}  // namespace

Words assemble(const std::string& text) {
  const Tools tools(SPV_ENV_UNIVERSAL_1_6);
  Words module;
  // A line of numbers has its ids as numbers too, so the others must keep theirs.
  const PreparedAssembly prepared = prepare_assembly(text);
  const bool keeps_ids = prepared.has_numbered_instructions;
  if (!tools.Assemble(prepared.text, &module, keeps_ids ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS : 0)) {
    throw Error("cannot assemble line " + std::to_string(tools.position.line + 1) + ", column " +
                std::to_string(tools.position.column + 1) + ": " + with_hint_of_age(tools.message));
  }
  if (keeps_ids) {
    module = without_nops(module);
    module[kBoundWord] = std::max(module[kBoundWord], declared_bound(text));
  }
  if (const std::optional<Word> minor = declared_minor_version(text)) {
    module[kVersionWord] = version_word(*minor);
  } else {
    set_oldest_valid_version(module);
  }
  return module;
}

std::string disassemble(WordSpan module) {
  const Tools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string text;
  if (tools.Disassemble(module.data(), module.size(), &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES)) return text;
  const SplitModule split = set_unknown_aside(module);
  const Tools again(SPV_ENV_UNIVERSAL_1_6);
  if (!again.Disassemble(split.known, &text, SPV_BINARY_TO_TEXT_OPTION_NONE))
    throw Error(tools_version() + " cannot disassemble it: " + again.message);
  return with_numbered_instructions(text, split);
}

std::string why_not_validated(WordSpan module) {
  const std::string complaint = set_unknown_aside(with_known_language(module)).first_complaint;
  return complaint.empty() ? "" : "it is newer than " + tools_version() + " (" + complaint + ")";
}

std::string with_hint_of_age(const std::string& complaint) {
  const bool is_of_a_name = complaint.starts_with("Invalid ") && complaint.ends_with("'.");
  return complaint + (is_of_a_name || complaint.starts_with("Invalid Opcode name")
                          ? " If it is spelt right, it is newer than " + tools_version() + "; give the binary module."
                          : "");
}

std::string validation_error(WordSpan module) {
  spv_target_env newest{};
  return first_validation_error(module, spvParseTargetEnv("vulkan1.4", &newest) ? newest : SPV_ENV_VULKAN_1_3);
}

std::string tools_version() { return std::string("SPIRV-Tools ") + spvSoftwareVersionString(); }

}  // namespace spvguard::cli
