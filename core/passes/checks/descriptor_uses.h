// Finds the instructions that use a descriptor, and the variable and index that each descriptor comes from.
#pragma once

#include <optional>
#include <vector>

#include "core/analysis/control_flow.h"
#include "core/analysis/pointer_paths.h"
#include "core/ir/builder.h"

namespace spvguard::checks {

struct DescriptorOrigin {
  const Instruction* root;  // A global variable or a function's parameter.
  Id pointer = 0;           // The last pointer on the way from the root. Zero if the parameter is an image or sampler.
  const Step* element = nullptr;  // The step that indexes the array of descriptors, if it is one.

  bool is_parameter() const { return root->is(spv::OpFunctionParameter); }
};

struct DescriptorUse {
  Instruction* instruction;  // An access, or an OpFunctionCall.
  BlockNumber block;
  size_t operand;
  // Two for an image with a separate sampler. None if they cannot be traced.
  std::vector<DescriptorOrigin> origins;
};

class DescriptorUses {
 public:
  DescriptorUses(Module& module, PointerPaths& paths) : module_(module), paths_(paths) {}

  // Turns each copy from or to a buffer into a load and a store, which `find` needs.
  void lower_copies();
  std::vector<DescriptorUse> find(const Function& function);

  // Whether it is an image or sampler, or points to one, to a texel, or into a buffer that has a descriptor.
  bool holds_descriptor(Id value) const;

  // Builds the value again at the cursor, with these indices into its origins' arrays.
  Id rebuild(Builder& b, Id value, std::span<const DescriptorOrigin> origins, std::span<const Id> indices);

 private:
  bool trace(Id value, std::vector<DescriptorOrigin>& origins);
  bool trace_pointer(Id pointer, std::vector<DescriptorOrigin>& origins);

  Module& module_;
  PointerPaths& paths_;
};

}  // namespace spvguard::checks
