// What the shaders of one pipeline need of a test, by reflection.
#pragma once

#include <spvguard/reflect.h>

#include "cli/test/format/members.h"
#include "cli/test/format/test_file.h"

namespace spvguard::runner {

struct NeededBinding : ReflectedBinding {
  std::string block_name;
  std::optional<Member> block;

  bool is_called(const std::string& wanted) const { return wanted == name || wanted == block_name; }
  // "storage_buffer 'lights' at set 0, binding 1"
  std::string text() const;
};

struct Interface {
  // Throws BadTest.
  Interface(const Directive& place, const Job& pipeline);

  std::vector<NeededBinding> bindings;
  std::vector<Member> push_blocks;  // One for each stage that has any.
  size_t push_size = 0;
  std::vector<SpecializationConstant> constants;
  std::set<uint32_t> vertex_inputs;
  std::vector<std::string> requirements;  // As in Job.
};

}  // namespace spvguard::runner
