// Maps an instruction to its file and line in the shader's source.
#pragma once

#include <string_view>
#include <vector>

#include "core/ir/module.h"

namespace spvguard {

struct SourceLine {
  std::string_view file;  // Lives as long as the module.
  uint32_t line = 0;      // Zero if the module does not say.
};

// Empty unless the id is an OpString.
std::string_view text_of_string(const Module& module, Id string);

// It reads OpLine and NonSemantic.Shader.DebugInfo, and describes the module as it was read.
class SourceLines {
 public:
  explicit SourceLines(const Module& module);

  SourceLine at(uint32_t offset) const;

 private:
  struct Change {
    uint32_t offset;
    SourceLine to;
  };
  std::vector<Change> changes_;
};

}  // namespace spvguard
