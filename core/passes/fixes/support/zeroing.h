// Builds code that writes zeros to memory of any type.
#pragma once

#include "core/analysis/workgroup_size.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/memory.h"
#include "core/passes/fixes/support/zero_values.h"

namespace spvguard::fixes {

// How invocations share the work: this is invocation `index` of `count`. Both are ids of 32-bit unsigned values.
struct WorkShare {
  Id index, count;
};

Id invocation_count(Builder& b, const WorkgroupSize& workgroup);

// Whether `zero_outputs` covers an output, or that member of its block. It leaves out the built-ins for which zero is
// no harmless value, such as the sample mask and the point size.
bool is_zeroed_output(const Module& module, Id variable, std::optional<Word> member);

class Zeroer {
 public:
  explicit Zeroer(PassContext& context) : context_(context) {}

  // Whether an OpConstantNull may have the type.
  bool has_null(Type type) { return !lacks_null_(type); }
  // Whether it has numbers, booleans or device addresses, and is not just a handle or a ray query.
  bool has_data(Type type) { return has_data_(type); }

  // Zeroes this invocation's share of the memory. The elements of all arrays are dealt out in turn, however deep they
  // lie in other arrays and structs.
  void zero(Builder& b, const MemoryView& view, WorkShare share, Operands memory_operands = {});

 private:
  // A step into a struct, by its member's index, or else into an array.
  struct PathStep {
    Id index_or_length;
    bool is_array;
  };
  struct Job {
    Builder& b;
    const MemoryView& whole;
    WorkShare share;
    WordSpan memory_operands;
    std::vector<PathStep> path;
  };

  static bool is_data(Type type);
  static bool cannot_be_null(Type type);
  void zero_parts(Job& job, Type type);
  void zero_all_at_path(const Job& job);
  void store_zero(const Job& job, const MemoryView& view);

  PassContext& context_;
  ZeroValues zeros_;
  TypeContains lacks_null_{cannot_be_null};
  TypeContains has_data_{is_data};
  TypeContains has_array_{[](Type type) { return type.is_array(); }};
};

}  // namespace spvguard::fixes
