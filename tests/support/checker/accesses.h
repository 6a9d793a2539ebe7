// Lists each use of a pointer or of an image, sampler or sampled image, with what it promises.
#pragma once

#include "tests/support/checker/parsed_module.h"

namespace spvguard::test::checker {

enum class Action : uint8_t { Read, Write, Update, Query, Other };

// Where NonUniform is. Vulkan asks for it on the operand; some drivers also find it on the way there.
enum class Marking : uint8_t { None, OnTheWay, OnOperand };

// Memory scopes, narrowest first.
enum class Reach : uint8_t { Invocation, Subgroup, Workgroup, QueueFamily, Device };

struct Promises {
  Marking non_uniform = Marking::None;
  bool is_volatile = false;
  bool non_private = false;
  Reach coherence = Reach::Invocation;
  Word ordering = 0;  // An atomic's memory semantics, without Volatile.

  bool operator==(const Promises&) const = default;
};

struct Index {
  Id id = 0;
  bool is_member = false, chooses_descriptor = false;
};

// An instruction that takes a sampled image is two accesses, if the image and the sampler have a descriptor each.
struct Access {
  const Instruction* instruction = nullptr;
  Id operand = 0;
  Action action = Action::Other;
  Id root = 0;  // The variable, or the parameter or other value past which the operand cannot be followed.
  std::vector<Index> indices;  // From the root on.
  bool may_diverge = false;    // Invocations of one subgroup may have different descriptors.
  Promises promises;
};

std::vector<Access> list_accesses(const ParsedModule& module);

}  // namespace spvguard::test::checker
