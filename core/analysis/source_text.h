// Finds the text of a source line, in a module that embeds its source.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "core/analysis/source_lines.h"

namespace spvguard {

// It reads OpSource and NonSemantic.Shader.DebugInfo's DebugSource.
class SourceText {
 public:
  static constexpr size_t kLongestLine = 200;

  explicit SourceText(const Module& module);

  // Without its indentation, and cut to kLongestLine bytes. Empty if the module does not have it.
  std::string_view of(SourceLine location);

 private:
  struct File {
    std::string text;
    std::unordered_map<uint32_t, std::string_view> lines;  // Filled when first needed.
  };

  static void index_lines(std::string_view name, File& file);

  std::map<std::string_view, File> files_;
};

}  // namespace spvguard
